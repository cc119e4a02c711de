tool = { name = "hello", description = "Greets", parameters = {} }
function tool.execute() return "hello" end
