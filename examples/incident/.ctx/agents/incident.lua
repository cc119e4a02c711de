agent = {
    name = "incident",
    description = "Starts an incident with the right runbooks at hand",
    tools = { "search", "get", "post_status" },
    arguments = {
        { name = "symptom", description = "What is going wrong", required = true },
    },
}

function agent.resolve(args, config, context)
    local lines = {
        "You are helping with an incident: " .. args.symptom,
        "Work through the runbook one step at a time, and keep the status page true with post_status.",
    }
    for _, hit in ipairs(context.search(args.symptom, { limit = config.runbooks })) do
        table.insert(lines, "From " .. hit.source_id .. ":\n" .. context.get(hit.id).body)
    end
    return { system = table.concat(lines, "\n\n") }
end
