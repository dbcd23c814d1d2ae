package control

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// Client calls one account's control API.
type Client struct {
	HTTP *http.Client
	// URL is the server's, such as http://127.0.0.1:4599.
	URL     string
	Account string
	// SecretKey is the server's --secret-key, if it has one.
	SecretKey string
}

// Open sends a request and returns the body of a successful answer. The path is relative to
// /_fake/ and may have a query. The input is nil, an io.Reader, or a value to send as JSON.
func (c *Client) Open(ctx context.Context, method, path string, input any) (io.ReadCloser, error) {
	body, isReader := input.(io.Reader)
	if input != nil && !isReader {
		data, err := json.Marshal(input)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+Prefix+path, body)
	if err != nil {
		return nil, err
	}
	if c.Account != "" {
		query := request.URL.Query()
		query.Set("account", c.Account)
		request.URL.RawQuery = query.Encode()
	}
	if c.SecretKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.SecretKey)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no fake-emr answers at %s: %w", c.URL, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem Problem
	if json.UnmarshalRead(response.Body, &problem) != nil || problem.Message == "" {
		problem.Message = fmt.Sprintf("%s answered %s; is it a fake-emr?", c.URL, response.Status)
	}
	return nil, &Error{response.StatusCode, problem.Message}
}

// Do is Open for an answer in JSON. The output may be nil.
func (c *Client) Do(ctx context.Context, method, path string, input, output any) error {
	body, err := c.Open(ctx, method, path, input)
	if err != nil {
		return err
	}
	defer body.Close()
	if output == nil {
		_, err = io.Copy(io.Discard, body)
		return err
	}
	return json.UnmarshalRead(body, output)
}

// ResourcePath returns the path of an action on a resource.
func ResourcePath(id, action string) string { return "resources/" + url.PathEscape(id) + "/" + action }

// Error is a refusal by the control API.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error.
func Errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}
