package lua

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"time"

	glua "github.com/yuin/gopher-lua"
)

// openPrivileged opens what only tools and connectors get.
func (v *vm) openPrivileged() {
	v.define("http", functions{"get": v.http(http.MethodGet), "post": v.http(http.MethodPost), "put": v.http(http.MethodPut)})
	v.define("env", functions{"get": func(l *glua.LState) int { return push(l, v.ask(l, "env.get", l.CheckString(1))) }})
	v.define("base64", functions{
		"encode": func(l *glua.LState) int {
			return push(l, glua.LString(base64.StdEncoding.EncodeToString([]byte(l.CheckString(1)))))
		},
		"decode": func(l *glua.LState) int {
			data, err := base64.StdEncoding.DecodeString(l.CheckString(1))
			check(l, err)
			return push(l, glua.LString(data))
		},
	})
	v.define("crypto", functions{
		"sha256": func(l *glua.LState) int {
			sum := sha256.Sum256([]byte(l.CheckString(1)))
			return push(l, glua.LString(hex.EncodeToString(sum[:])))
		},
		"hmac_sha256": func(l *glua.LState) int {
			mac := hmac.New(sha256.New, []byte(l.CheckString(1)))
			mac.Write([]byte(l.CheckString(2)))
			return push(l, glua.LString(hex.EncodeToString(mac.Sum(nil))))
		},
	})
	v.SetGlobal("sleep", v.NewFunction(func(l *glua.LState) int {
		select {
		case <-time.After(seconds(float64(l.CheckNumber(1)))):
		case <-v.Context().Done():
			check(l, v.Context().Err())
		}
		return 0
	}))
}

// http returns http.get(url, options), or one like http.post(url, body, options).
func (v *vm) http(method string) glua.LGFunction {
	return func(l *glua.LState) int {
		request := httpRequest{Method: method, URL: l.CheckString(1), Headers: map[string]string{}, Params: map[string]string{}}
		optionsAt := 2
		if method != http.MethodGet {
			optionsAt = 3
			if table, ok := l.Get(2).(*glua.LTable); ok {
				request.Body, request.Headers["Content-Type"] = v.encode(l, table), "application/json"
			} else {
				request.Body = []byte(l.OptString(2, ""))
			}
		}
		readHTTPOptions(l, l.OptTable(optionsAt, l.NewTable()), &request)
		var response httpResponse
		check(l, v.parent.ask("http", request, &response))
		return push(l, v.responseTable(response))
	}
}

func readHTTPOptions(l *glua.LState, options *glua.LTable, request *httpRequest) {
	options.ForEach(func(key, value glua.LValue) {
		table, isTable := value.(*glua.LTable)
		switch name := key.String(); {
		case name == "headers" && isTable:
			table.ForEach(func(k, v glua.LValue) { request.Headers[http.CanonicalHeaderKey(k.String())] = v.String() })
		case name == "params" && isTable:
			table.ForEach(func(k, v glua.LValue) { request.Params[k.String()] = v.String() })
		case name == "timeout" && value.Type() == glua.LTNumber:
			request.Timeout = float64(glua.LVAsNumber(value))
		default:
			l.RaiseError("http: bad option %q: the options are headers and params (tables) and timeout (seconds)", name)
		}
	})
}

func (v *vm) responseTable(response httpResponse) glua.LValue {
	fields := map[string]any{"status": float64(response.Status), "ok": response.Status/100 == 2, "body": string(response.Body)}
	headers := map[string]any{}
	for name, value := range response.Headers {
		headers[name] = value
	}
	fields["headers"] = headers
	var decoded any
	if json.Unmarshal(response.Body, &decoded) == nil {
		fields["json"] = decoded
	}
	return v.toLua(fields)
}

// seconds converts to a duration, of at most a year so that it cannot overflow.
func seconds(n float64) time.Duration {
	return time.Duration(min(n, 365*24*60*60) * float64(time.Second))
}
