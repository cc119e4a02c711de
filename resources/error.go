package resources

import (
	"errors"
	"fmt"
)

// Error is a failure that the user can act on. [Code.Errorf] makes one.
type Error struct {
	// Code is stable, for programs. It is the text of a [Code], or the reason why a run failed.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Hint says what to do next.
	Hint string `json:"hint"`
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// WithHint sets the hint, and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// Code says what kind of failure an [Error] is.
type Code string

// The codes. Later releases may add more.
const (
	CodeApprovalRequired Code = "approval_required"  // the call works once a person has approved it
	CodeBusy             Code = "busy"               // another process has it
	CodeChanged          Code = "changed"            // something that a run depends on has changed
	CodeConflict         Code = "conflict"           // it is no longer as the caller saw it
	CodeDenied           Code = "denied"             // a rule or a person said no
	CodeExists           Code = "exists"             // the name is taken
	CodeFailed           Code = "failed"             // no other code fits
	CodeForbidden        Code = "forbidden"          // the HTTP request came from the wrong place
	CodeInUse            Code = "in_use"             // something else refers to it
	CodeInterrupted      Code = "interrupted"        // a signal stopped the command
	CodeInvalid          Code = "invalid"            // a file or a value is wrong
	CodeInvalidArguments Code = "invalid_arguments"  // a call's arguments are wrong
	CodeMethodNotAllowed Code = "method_not_allowed" // the route takes another HTTP method
	CodeMissingKey       Code = "missing_key"        // a credential is not set
	CodeNotFound         Code = "not_found"          // there is no such thing
	CodeNotResumable     Code = "not_resumable"      // the run could not go on after a stop
	CodeTimeout          Code = "timeout"            // it took too long
	CodeTooLarge         Code = "too_large"          // the input is past a limit
	CodeUnauthorized     Code = "unauthorized"       // the HTTP request lacks the token
	CodeUnavailable      Code = "unavailable"        // it may work later
	CodeUncertain        Code = "uncertain"          // the call may or may not have taken effect
	CodeUnreachable      Code = "unreachable"        // nothing listens at the address
	CodeUntrusted        Code = "untrusted"          // the host has not trusted it
	CodeUsage            Code = "usage"              // the command line is wrong
)

// Errorf returns an error with this code, and a message formatted as by [fmt.Sprintf].
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: string(c), Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the first [Error] in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if known, ok := errors.AsType[*Error](err); ok {
		return Code(known.Code)
	}
	return ""
}

// HintOf returns the hint of the first [Error] in err's chain, or "" if there is none.
func HintOf(err error) string {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Hint
	}
	return ""
}
