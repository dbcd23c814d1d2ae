package admin

import (
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/document"
	"github.com/fake-emr/fake-emr/internal/engine"
)

// maxSnapshot is the largest snapshot that can be imported: about 300,000 small clusters.
const maxSnapshot = 512 << 20

func (a *API) reset(r *request) (any, error) {
	a.AWS.Forget(r.account)
	return done{}, r.do(func(tx *engine.Tx) error {
		tx.Reset()
		return nil
	})
}

func (a *API) exportSnapshot(r *request) (any, error) {
	return r.engine.Export(r.account)
}

func (a *API) importSnapshot(r *request) (any, error) {
	a.importing.Lock() // one at a time bounds the memory that imports take
	defer a.importing.Unlock()
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Now().Add(time.Minute)) // not every writer has one
	body, err := r.read(maxSnapshot)
	if err != nil {
		return nil, err
	}
	var snapshot engine.Snapshot
	if err := json.Unmarshal(document.Text(body), &snapshot); err != nil {
		return nil, badRequest("this is not a fake-emr snapshot: %v", err)
	}
	if err = r.engine.Import(r.account, &snapshot); errors.Is(err, engine.ErrBadSnapshot) {
		return nil, badRequest("%v", err)
	}
	return done{}, err
}
