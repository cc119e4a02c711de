package loop

import "github.com/agt/agt/engine/model"

// ToolTokens estimates what offering a tool adds to each request.
func ToolTokens(t model.Tool) int { return toolBytes(t) / bytesPerToken }

func toolBytes(t model.Tool) int { return len(t.Name) + len(t.Description) + len(t.InputSchema) }
