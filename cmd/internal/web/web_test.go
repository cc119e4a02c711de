package web

import "testing"

func TestIsLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		"localhost": true, "LOCALHOST:80": true, "127.0.0.1:7331": true, "[::1]:7331": true,
		"[::]:7331": false, "0.0.0.0:7331": false, "localhost.example.com": false, "": false,
	} {
		if IsLoopback(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}
