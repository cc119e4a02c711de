tool = {
    description = "Post an update to the public status page",
    parameters = {
        { name = "state", type = "string", required = true, enum = { "investigating", "resolved" } },
        { name = "message", type = "string", required = true, description = "One sentence for passengers" },
    },
}

function tool.execute(params, context)
    local response = http.post(context.config.url, { state = params.state, message = params.message })
    if not response.ok then
        error("the status page answered " .. response.status)
    end
    return { posted = params.state }
end
