package wire_test

import (
	"net/http"
	"testing"

	"github.com/agt/agt/engine/model"
)

// withImage adds a call whose result is an image.
func withImage(req model.Request, data string) model.Request {
	image := model.Media{MIMEType: "image/png", Data: []byte(data)}
	return answered(req, called("shot", "{}"), model.Result{Media: []model.Media{image}})
}

func TestARejectionForAnotherReasonDoesNotTurnImagesOff(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		rejection := refuse(400, `{"error":{"message":"Provider returned error"}}`)
		for _, retry := range []http.HandlerFunc{a.answer(), rejection} {
			server := serve(t, rejection, retry, a.answer())
			m := a.open(t, server.settings())
			req := withImage(question("shot"), "png")
			_, _ = m.Generate(t.Context(), req)
			generate(t, m, req)
			holds(t, server.requests()[2].body, a.image)
		}
	})
}

func TestABadImageDoesNotTakeLaterOnesWithIt(t *testing.T) {
	eachAPI(t, func(t *testing.T, a api) {
		server := serve(t, refuse(400, `{"error":{"message":"Could not process image"}}`), a.answer())
		m := a.open(t, server.settings())
		req := withImage(question("shot"), "damaged")
		generate(t, m, req)
		generate(t, m, withImage(req, "png"))
		holds(t, server.requests()[2].body, "image/png, 7 bytes", a.image)
	})
}
