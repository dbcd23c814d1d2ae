package conformance

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/fake-emr/fake-emr/internal/server"
)

const serverKey = "correct/horse+battery"

func keyed(o *server.Options) { o.SecretKey = serverKey }

func (w *world) signingAs(id, secret string) aws.Config {
	config := w.fake.Config()
	config.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: "token"}, nil
	})
	return config
}

// signedRequest is signed with the server's key, for a body that it need not end up with.
func (w *world) signedRequest(method, path, service, target, body string, at time.Time) *http.Request {
	r := must(http.NewRequestWithContext(w.Context(), method, w.fake.URL+path, strings.NewReader(body)))
	if target != "" {
		r.Header.Set("X-Amz-Target", "ElasticMapReduce."+target)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	r.Header.Set("X-Amz-Content-Sha256", hash)
	w.ok(v4.NewSigner().SignHTTP(w.Context(), aws.Credentials{AccessKeyID: "any", SecretAccessKey: serverKey}, r, hash, service, "us-east-1", at))
	return r
}

func (w *world) answers(r *http.Request, status int, text string) http.Header {
	w.Helper()
	response, err := http.DefaultClient.Do(r)
	w.ok(err)
	defer response.Body.Close()
	if body := must(io.ReadAll(response.Body)); response.StatusCode != status || !bytes.Contains(body, []byte(text)) {
		w.Errorf("%s %s: got %d %s, want %d %s", r.Method, r.URL, response.StatusCode, body, status, text)
	}
	return response.Header
}

func TestSecretKeyAdmitsItsHolder(t *testing.T) {
	run(t, func(w *world) {
		config := w.signingAs("222222222222", serverKey)
		w.equal(*must(sts.NewFromConfig(config).GetCallerIdentity(w.Context(), nil)).Account, "222222222222")
		must(emr.NewFromConfig(config).ListClusters(w.Context(), nil))
		client := emrserverless.NewFromConfig(config)
		app := must(client.CreateApplication(w.Context(), &emrserverless.CreateApplicationInput{ReleaseLabel: new("emr-7.5.0"), Type: new("SPARK")}))
		must(client.UntagResource(w.Context(), &emrserverless.UntagResourceInput{ResourceArn: app.Arn, TagKeys: []string{"b c", "a+/="}}))
		must(client.StartApplication(w.Context(), &emrserverless.StartApplicationInput{ApplicationId: app.ApplicationId}))

		wrong := w.signingAs("222222222222", "guess")
		const mismatch = "The request signature we calculated does not match…"
		w.refused(errorOf(emr.NewFromConfig(wrong).ListClusters(w.Context(), nil)), 403, "InvalidSignatureException", mismatch)
		w.refused(errorOf(emrserverless.NewFromConfig(wrong).ListApplications(w.Context(), nil)), 403, "InvalidSignatureException", mismatch)
		w.refused(errorOf(sts.NewFromConfig(wrong).GetCallerIdentity(w.Context(), nil)), 403, "SignatureDoesNotMatch", mismatch)
	}, keyed)
}

func TestSignatureCoversTheRequest(t *testing.T) {
	run(t, func(w *world) {
		list := func(age time.Duration) *http.Request {
			return w.signedRequest("POST", "/", "elasticmapreduce", "ListClusters", "{} ", time.Now().Add(-age))
		}
		w.answers(list(10*time.Minute), 200, "Clusters")
		w.answers(list(20*time.Minute), 403, "Signature expired")
		w.answers(list(-20*time.Minute), 403, "Signature expired")
		for _, alter := range []func(*http.Request){
			func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("{ }")) },
			func(r *http.Request) { r.Header.Set("X-Amz-Target", "ElasticMapReduce.ListStudios") },
			func(r *http.Request) { r.URL.RawQuery = "a=b" },
			func(r *http.Request) { r.URL.RawQuery = "a;b" },
			func(r *http.Request) { r.Host = "localhost" },
			func(r *http.Request) { r.Header.Del("Authorization") },
			func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+serverKey) },
			func(r *http.Request) { r.Header.Set("Authorization", "Credential=///x/aws4_request Signature=") },
		} {
			r := list(0)
			alter(r)
			w.answers(r, 403, "fake-emr")
		}
		forObject := w.signedRequest("POST", "/", "s3", "", "{}", time.Now())
		forObject.Header.Set("X-Amz-Target", "ElasticMapReduce.ListClusters")
		w.answers(forObject, 403, "X-Amz-Target must be signed")
	}, keyed)
}

// The Go SDK signs neither a zero length nor User-Agent, so this request is signed from the specification.
func TestSignatureOfAnEmptyBody(t *testing.T) {
	run(t, func(w *world) {
		r := must(http.NewRequestWithContext(w.Context(), http.MethodPost, w.fake.URL+"/applications/00abc/start", nil))
		date, names := time.Now().UTC().Format("20060102T150405Z"), "content-length;host;user-agent;x-amz-date"
		scope := date[:8] + "/us-east-1/emr-serverless/aws4_request"
		canonical := fmt.Sprintf("POST\n%s\n\ncontent-length:0\nhost:%s\nuser-agent:test\nx-amz-date:%s\n\n%s\n%x", r.URL.Path, r.Host, date, names, sha256.Sum256(nil))
		signature := []byte("AWS4" + serverKey)
		for _, text := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, scope, sha256.Sum256([]byte(canonical)))) {
			mac := hmac.New(sha256.New, signature)
			must(io.WriteString(mac, text))
			signature = mac.Sum(nil)
		}
		r.Header = http.Header{"User-Agent": {"test"}, "X-Amz-Date": {date}}
		r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=any/%s,SignedHeaders=%s,Signature=%x", scope, names, signature))
		w.answers(r, 404, "Application does not exist")
	}, keyed)
}

func TestSecretKeyGuardsTheUpstream(t *testing.T) {
	count := func(w http.ResponseWriter, r *http.Request) {
		size, err := io.Copy(io.Discard, r.Body)
		if err == nil && r.URL.Path == "/bucket/altered" {
			t.Error("the upstream was sent a whole body that was not signed")
		}
		w.Header().Set("ETag", fmt.Sprint(size))
	}
	run(t, func(w *world) {
		client := s3.NewFromConfig(w.signingAs("test", serverKey), func(o *s3.Options) { o.UsePathStyle = true })
		for _, size := range []int{0, 10, 9 << 20} {
			out := must(client.PutObject(w.Context(), &s3.PutObjectInput{Bucket: new("bucket"), Key: new("a b/é+=.txt"), Body: bytes.NewReader(make([]byte, size))}))
			w.equal(*out.ETag, fmt.Sprint(size))
		}
		for size, status := range map[int]int{10: 403, 100_000: 424} {
			r := w.signedRequest("PUT", "/bucket/altered", "s3", "", strings.Repeat("a", size), time.Now())
			r.Body = io.NopCloser(strings.NewReader(strings.Repeat("b", size)))
			w.answers(r, status, "fake-emr")
		}

		get := func(link string) *http.Request {
			return must(http.NewRequestWithContext(w.Context(), http.MethodGet, link, nil))
		}
		link := must(s3.NewPresignClient(client).PresignGetObject(w.Context(), &s3.GetObjectInput{Bucket: new("bucket"), Key: new("a b")})).URL
		w.answers(get(link), 200, "")
		w.answers(get(strings.Replace(link, "a%20b", "other", 1)), 403, "SignatureDoesNotMatch")
		w.answers(get(strings.Replace(link, "Expires=900", "Expires=9000", 1)), 403, "SignatureDoesNotMatch")
		w.answers(get(w.fake.URL+"/bucket/key"), 403, "must be signed")
		for life, status := range map[string]int{"7200": 200, "60": 403} {
			link, _, err := v4.NewSigner().PresignHTTP(w.Context(), aws.Credentials{AccessKeyID: "any", SecretAccessKey: serverKey},
				get(w.fake.URL+"/bucket/key?X-Amz-Expires="+life), "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now().Add(-time.Hour))
			w.ok(err)
			w.answers(get(link), status, "")
		}
	}, keyed, upstreamOf(t, count))
}

func TestSecretKeyGuardsTheControlAPI(t *testing.T) {
	run(t, func(w *world) {
		get := func(path, authorization string) *http.Request {
			r := must(http.NewRequestWithContext(w.Context(), http.MethodGet, w.fake.URL+"/_fake/"+path, nil))
			r.Header.Set("Authorization", authorization)
			return r
		}
		w.answers(get("health", ""), 200, "ok")
		w.answers(get("clock", "Bearer "+serverKey), 200, "now")
		basic := get("clock", "")
		basic.SetBasicAuth("anyone", serverKey)
		w.answers(basic, 200, "now")
		basic.SetBasicAuth(serverKey, "")
		w.answers(basic, 401, "secret key")
		for _, path := range []string{"", "clock", "snapshot", "health/../clock"} {
			w.answers(get(path, "Bearer guess"), 401, "secret key")
			w.equal(strings.HasPrefix(w.answers(get(path, ""), 401, "secret key").Get("WWW-Authenticate"), "Basic realm="), true)
		}
	}, keyed)
}

func TestSecretKeyThroughAssumedRolesAndEmrtest(t *testing.T) {
	run(t, func(w *world) {
		holder := w.fake.WithSecretKey(serverKey)
		assumed := must(sts.NewFromConfig(holder.Config()).AssumeRole(w.Context(), &sts.AssumeRoleInput{
			RoleArn: new("arn:aws:iam::333333333333:role/r"), RoleSessionName: new("session"),
		})).Credentials
		must(emr.NewFromConfig(w.signingAs(*assumed.AccessKeyId, *assumed.SecretAccessKey)).ListClusters(w.Context(), nil))
		w.equal(holder.Account("333333333333").Calls("*")[0].Operation, "ListClusters")
	}, keyed)
}
