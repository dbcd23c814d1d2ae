package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

// bucket is the upstream's S3.
type bucket struct {
	client    func() *s3.Client
	transport *http.Transport
}

func newBucket(config Config) *bucket {
	b := &bucket{transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: time.Minute,
		MaxIdleConnsPerHost: uploadWorkers, IdleConnTimeout: time.Minute, DisableCompression: true,
	}}
	keys := aws.Credentials{AccessKeyID: config.AccessKey, SecretAccessKey: config.SecretKey}
	b.client = sync.OnceValue(func() *s3.Client {
		return s3.New(s3.Options{
			BaseEndpoint: new(config.endpoint()), UsePathStyle: true, DisableS3ExpressSessionAuth: new(true),
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }),
			HTTPClient:  &http.Client{Transport: b.transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
			// Few stand-ins for S3 know the newer checksums.
			RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired, ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
			RetryMaxAttempts: 2,
		})
	})
	return b
}

// endpoint is where a job's AWS calls go.
func (c Config) endpoint() string {
	if c.Upstream == nil {
		return c.Self
	}
	return c.Upstream.Scheme + "://" + c.Upstream.Host
}

// object is a place in S3.
type object struct{ region, bucket, key string }

// parseObject reads an s3://, s3a:// or s3n:// URI, whose key is not escaped.
func parseObject(region, uri string) (object, bool) {
	scheme, rest, _ := strings.Cut(uri, "://")
	name, key, _ := strings.Cut(rest, "/")
	return object{region, name, key}, rest != "" && (scheme == "s3" || scheme == "s3a" || scheme == "s3n")
}

func (o object) String() string { return "s3://" + o.bucket + "/" + o.key }

func (o object) inRegion(options *s3.Options) { options.Region = o.region }

// failed names the object, and leaves out the SDK's account of its attempts.
func (o object) failed(err error) error {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return fmt.Errorf("%s: %s", o, strings.TrimSuffix(refusal.ErrorCode()+": "+refusal.ErrorMessage(), ": "))
	} else if err != nil {
		return fmt.Errorf("%s: %w", o, err)
	}
	return nil
}

func (b *bucket) put(ctx context.Context, o object, body []byte) error {
	_, err := b.client().PutObject(ctx, &s3.PutObjectInput{Bucket: &o.bucket, Key: &o.key, Body: bytes.NewReader(body)}, o.inRegion)
	return o.failed(err)
}

func (b *bucket) get(ctx context.Context, o object) (io.ReadCloser, error) {
	out, err := b.client().GetObject(ctx, &s3.GetObjectInput{Bucket: &o.bucket, Key: &o.key}, o.inRegion)
	if err != nil {
		return nil, o.failed(err)
	}
	return out.Body, nil
}

// glob returns the objects that a key with a * in it stands for, as Spark's lists of files allow.
func (b *bucket) glob(ctx context.Context, pattern object) (found []object, err error) {
	prefix, _, wild := strings.Cut(pattern.key, "*")
	if !wild {
		return []object{pattern}, nil
	}
	for pages := s3.NewListObjectsV2Paginator(b.client(), &s3.ListObjectsV2Input{Bucket: &pattern.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx, pattern.inRegion)
		if err != nil {
			return nil, pattern.failed(err)
		}
		for _, item := range page.Contents {
			if fits, _ := path.Match(pattern.key, aws.ToString(item.Key)); fits && !strings.HasSuffix(*item.Key, "/") { // a bad pattern fits nothing
				found = append(found, object{pattern.region, pattern.bucket, *item.Key})
			}
		}
	}
	if found == nil {
		return nil, fmt.Errorf("%s: no object fits", pattern)
	}
	return found, nil
}
