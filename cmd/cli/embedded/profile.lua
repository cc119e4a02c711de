-- A profile: a prompt that another client runs, made afresh for each conversation.
-- Try it with: agt agent test NAME --arg topic=deployment

agent = {}

agent.name = "NAME"
agent.description = "Answers questions from this project's documents"
agent.tools = { "search", "get" }
agent.arguments = {
  { name = "topic", description = "What the conversation is about", required = false },
}

-- config holds the other keys of [agents.script.NAME] in config.toml, if there is one.
function agent.resolve(args, config, context)
  local lines = { "You answer questions about this project. Look things up with search and get, and cite each file you use." }

  if args.topic then
    for _, hit in ipairs(context.search(args.topic, { limit = config.search_limit or 3 })) do
      lines[#lines + 1] = string.format("\n## %s:%d\n%s", hit.source_id, hit.start_line, hit.snippet)
    end
  end

  return { system = table.concat(lines, "\n") }
end

return agent
