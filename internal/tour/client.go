package tour

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/control"
	"github.com/fake-emr/fake-emr/internal/handlers"
	"github.com/fake-emr/fake-emr/internal/server"
)

// Request is an AWS call in the raw.
type Request struct {
	Service, Operation string
	// Input is JSON, a form without its Action and Version, or a query with its question mark.
	Input string
	// Labels fills a REST operation's path.
	Labels map[string]string
}

// EMR returns a request to EMR.
func EMR(operation, input string) Request {
	return Request{Service: "elasticmapreduce", Operation: operation, Input: input}
}

// Serverless returns a request to EMR Serverless. The ids are the application's and the job run's.
func Serverless(operation, input string, ids ...string) Request {
	ids = append(ids, "", "")
	return Request{Service: "emr-serverless", Operation: operation, Input: input, Labels: map[string]string{"applicationId": ids[0], "jobRunId": ids[1]}}
}

// Reply is an answer. A request that got none has status zero, and the error as its body.
type Reply struct {
	Status int
	Body   string
}

// Text returns the first string with this name in a JSON reply, or in the first list with the name.
func (r Reply) Text(member string) string {
	_, rest, _ := strings.Cut(r.Body, `"`+member+`":`)
	text, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(rest, " ["), `"`), `"`)
	return text
}

// JSON decodes the reply, or returns nil.
func (r Reply) JSON() (decoded map[string]any) {
	_ = json.Unmarshal([]byte(r.Body), &decoded) // the caller sees nil
	return decoded
}

// Client sends requests for one account.
type Client struct {
	URL, Account string
	Transport    http.RoundTripper
}

// InProcess returns a client that calls the handler directly.
func InProcess(h http.Handler) Client { return Client{URL: "http://127.0.0.1", Transport: direct{h}} }

// Remote returns a client of a running server.
func Remote(url string) Client {
	return Client{URL: url, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
}

type direct struct{ http.Handler }

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// HTTP returns the request as an SDK would send it, but for the signature.
func (c Client) HTTP(r Request) *http.Request {
	services := server.Services()
	s := services[slices.IndexFunc(services, func(s *handlers.Service) bool { return s.Name == r.Service })]
	method, path, body, contentType := http.MethodPost, "/", r.Input, s.Protocol.ContentType()
	switch {
	case s.Version != "":
		body, contentType = "Action="+r.Operation+"&Version="+s.Version+"&"+r.Input, "application/x-www-form-urlencoded"
	case s.Target == "":
		op := s.Operations[slices.IndexFunc(s.Operations, func(op handlers.Operation) bool { return op.Name == r.Operation })]
		method, path = op.Method, op.Path
		for _, label := range []string{"applicationId", "jobRunId", "sessionId", "resourceArn"} {
			path = strings.Replace(path, "{"+label+"}", url.PathEscape(r.Labels[label]), 1)
		}
		if strings.HasPrefix(body, "?") {
			path, body = path+body, ""
		}
	}
	request := c.request(method, path, body)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+cmp.Or(c.Account, "test")+"/20270101/us-east-1/"+s.Name+"/aws4_request, SignedHeaders=host, Signature=0")
	if s.Target != "" {
		request.Header.Set("X-Amz-Target", s.Target+"."+r.Operation)
	}
	return request
}

func (c Client) request(method, path, body string) *http.Request {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		panic(err) // the caller's path is malformed
	}
	return request
}

// Send makes an AWS call.
func (c Client) Send(r Request) Reply { return c.Do(c.HTTP(r)) }

// Control makes a call of the control API.
func (c Client) Control(method, path, body string) Reply {
	request := c.request(method, control.Prefix+path, body)
	request.URL.RawQuery += "&account=" + c.Account
	return c.Do(request)
}

// Do sends any request.
func (c Client) Do(request *http.Request) Reply {
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	return Reply{response.StatusCode, string(body)}
}

// Common inputs.
const (
	// ThreeNodes launches a small cluster that stays up.
	ThreeNodes = `{"Name":"cluster","ReleaseLabel":"emr-7.9.0","ServiceRole":"EMR_DefaultRole","JobFlowRole":"EMR_EC2_DefaultRole","Instances":{"KeepJobFlowAliveWhenNoSteps":true,"InstanceCount":3,"MasterInstanceType":"m5.xlarge","SlaveInstanceType":"m5.xlarge"}}`
	// ThreeNodesInGroups is the same cluster as Terraform and the AWS CLI ask for it.
	ThreeNodesInGroups = `{"Name":"cluster","ReleaseLabel":"emr-7.9.0","ServiceRole":"EMR_DefaultRole","JobFlowRole":"EMR_EC2_DefaultRole","Instances":{"KeepJobFlowAliveWhenNoSteps":true,"InstanceGroups":[` +
		`{"InstanceRole":"MASTER","InstanceType":"m5.xlarge","InstanceCount":1,"Market":"ON_DEMAND"},{"InstanceRole":"CORE","InstanceType":"m5.xlarge","InstanceCount":2,"Market":"ON_DEMAND"}]}}`
	// SparkStep is one step.
	SparkStep = `{"Name":"step","ActionOnFailure":"CONTINUE","HadoopJarStep":{"Jar":"command-runner.jar","Args":["spark-submit","s3://bucket/job.py"]}}`
)

// AddSteps returns a request that adds n steps.
func AddSteps(cluster string, n int) Request {
	return EMR("AddJobFlowSteps", `{"JobFlowId":"`+cluster+`","Steps":[`+strings.Repeat(","+SparkStep, n)[1:]+`]}`)
}

// OnCluster returns a request whose only member is the cluster's id.
func OnCluster(operation, cluster string) Request {
	return EMR(operation, `{"ClusterId":"`+cluster+`"}`)
}

// CreateApplication returns a request for a Spark application.
func CreateApplication(token string) Request {
	return Serverless("CreateApplication", `{"clientToken":"`+token+`","name":"application","type":"SPARK","releaseLabel":"emr-7.9.0"}`)
}

// StartJobRun returns a request for a Spark job run.
func StartJobRun(application, token string) Request {
	return Serverless("StartJobRun", `{"clientToken":"`+token+`","name":"job","executionRoleArn":"arn:aws:iam::123456789012:role/job","jobDriver":{"sparkSubmit":{"entryPoint":"s3://bucket/job.py"}}}`, application)
}
