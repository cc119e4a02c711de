tool = {
  description = "Says it louder",
  parameters = { { name = "text", type = "string", required = true } },
}

function tool.execute(params, context)
  return string.upper(params.text) .. context.config.mark
end
