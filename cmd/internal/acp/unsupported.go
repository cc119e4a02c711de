package acp

import (
	"context"

	protocol "github.com/coder/acp-go-sdk"
)

// The library asks for these methods. Initialize announces none of them.

func (*server) Authenticate(context.Context, protocol.AuthenticateRequest) (protocol.AuthenticateResponse, error) {
	return protocol.AuthenticateResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodAuthenticate)
}

func (*server) Logout(context.Context, protocol.LogoutRequest) (protocol.LogoutResponse, error) {
	return protocol.LogoutResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodLogout)
}

func (*server) DeleteSession(context.Context, protocol.DeleteSessionRequest) (protocol.DeleteSessionResponse, error) {
	return protocol.DeleteSessionResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodSessionDelete)
}

func (*server) SetSessionMode(context.Context, protocol.SetSessionModeRequest) (protocol.SetSessionModeResponse, error) {
	return protocol.SetSessionModeResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodSessionSetMode)
}

func (*server) SetSessionConfigOption(
	context.Context, protocol.SetSessionConfigOptionRequest,
) (protocol.SetSessionConfigOptionResponse, error) {
	return protocol.SetSessionConfigOptionResponse{}, protocol.NewMethodNotFound(protocol.AgentMethodSessionSetConfigOption)
}
