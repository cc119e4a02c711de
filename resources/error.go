package resources

// Error is a failure that the user can act on.
type Error struct {
	// Code is stable, for programs: "not_found", "conflict", "untrusted", ….
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint says what to do next.
	Hint string `json:"hint"`
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
