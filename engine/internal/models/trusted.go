package models

import (
	"context"
	"fmt"

	"github.com/agt/agt/engine/internal/trust"
	"github.com/agt/agt/engine/model"
)

// whileTrusted is a model that is sent nothing more once its trust is revoked.
type whileTrusted struct {
	model.Model
	item  *trust.Item
	check func(...*trust.Item) error
}

func (m whileTrusted) Generate(ctx context.Context, req model.Request) (model.Response, error) {
	if err := m.check(m.item); err != nil {
		// The run can be resumed once the model is trusted again.
		return model.Response{}, fmt.Errorf("%w: %w", model.ErrUnavailable, err)
	}
	return m.Model.Generate(ctx, req)
}
