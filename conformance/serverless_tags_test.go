package conformance

import (
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/emrserverless"
)

func (w *world) serverlessTag(arn, key, value string) error {
	return errorOf(w.serverless.TagResource(w.Context(), &emrserverless.TagResourceInput{ResourceArn: &arn, Tags: map[string]string{key: value}}))
}

func (w *world) serverlessUntag(arn string, keys ...string) error {
	return errorOf(w.serverless.UntagResource(w.Context(), &emrserverless.UntagResourceInput{ResourceArn: &arn, TagKeys: keys}))
}

func (w *world) serverlessTags(arn string) map[string]string {
	return must(w.serverless.ListTagsForResource(w.Context(), &emrserverless.ListTagsForResourceInput{ResourceArn: &arn})).Tags
}

func TestServerlessTagsMergeAndGo(t *testing.T) {
	run(t, func(w *world) {
		first := map[string]string{"a:b": "1", "with space": "2", "kept": ""}
		a := w.applicationNew(applicationWithSessions, func(in *applicationInput) { in.Tags = first })
		r := a.submit(func(in *jobRunInput) { in.Tags = first })
		s := a.session(func(in *emrserverless.StartSessionInput) { in.Tags = first })
		want := map[string]string{"kept": "3", "new": "4"}
		for _, arn := range []string{applicationARNs + a.id, r.arn(), applicationARNs + a.id + "/sessions/" + s.session} {
			w.equal(w.serverlessTags(arn), first)
			w.ok(w.serverlessTag(arn, "kept", "3"))
			w.ok(w.serverlessTag(arn, "new", "4"))
			w.ok(w.serverlessUntag(arn, "a:b", "with space", "absent"))
			w.equal(w.serverlessTags(arn), want)
		}
		w.restart()
		w.equal([]map[string]string{a.get().Tags, r.get().Tags, s.get().Tags}, []map[string]string{want, want, want})
		w.equal(w.serverlessTags(a.submit().arn()), map[string]string{})
	})
}

func TestServerlessTagRefusals(t *testing.T) {
	run(t, func(w *world) {
		full := map[string]string{}
		for i := range 200 {
			full[strconv.Itoa(i)] = ""
		}
		a := w.applicationNew(func(in *applicationInput) { in.Tags = full })
		arn := applicationARNs + a.id
		w.validation(w.serverlessTag(arn, "more", ""), "A resource can have at most 200 tags.")
		w.equal(w.serverlessTags(arn), full)

		w.validation(w.serverlessUntag("arn:aws:elasticmapreduce:us-east-1:123456789012:cluster/j-2AXXXXXXGAPLF", "a"), "Invalid input resource arn: expected vendor emr-serverless")
		for _, odd := range []string{"nonsense", arn + "/jobruns", arn + "/other/1"} {
			w.validation(w.serverlessUntag(odd, "a"), "Invalid input resource arn: expected that of an application, job run or session")
		}
		for _, absent := range []string{applicationARNs + serverlessAbsent, strings.Replace(arn, "us-east-1", "eu-west-1", 1), strings.Replace(arn, "123456789012", "999999999999", 1)} {
			w.serverlessLacks(w.serverlessUntag(absent, "a"), "Application does not exist")
		}
		w.serverlessLacks(w.serverlessTag(arn+"/jobruns/"+serverlessAbsent, "a", "b"), "Job Run with given ID doesn't exist")
	})
}

func TestJobRunIsSteeredByTags(t *testing.T) {
	run(t, func(w *world) {
		a := w.applicationNew()
		a.submit(jobRunTagged("fake-emr:outcome", "fail")).is("FAILED", jobRunFailed+"1.")
		failing := w.applicationNew(func(in *applicationInput) { in.Tags = map[string]string{"fake-emr:outcome": "fail"} })
		failing.submit().is("FAILED", jobRunFailed+"1.")

		held := a.submit(jobRunTagged("fake-emr:hold", "PENDING"))
		held.is("PENDING")
		w.ok(w.serverlessTag(held.arn(), "fake-emr:hold", "RUNNING"))
		held.is("RUNNING")
		w.ok(w.serverlessTag(held.arn(), "fake-emr:outcome", "fail"))
		w.ok(w.serverlessUntag(held.arn(), "fake-emr:hold"))
		held.is("FAILED")

		w.validation(errorOf(a.trySubmit(jobRunTagged("fake-emr:outcome", "explode"))), "fake-emr: the tag fake-emr:outcome takes the value \"fail\"…")
		w.validation(errorOf(a.trySubmit(jobRunTagged("fake-emr:hold", "SUCCESS"))), "fake-emr: the tag fake-emr:hold takes one of…")
		w.validation(w.serverlessTag(applicationARNs+a.id, "fake-emr:hold", "RUNNING"), "fake-emr: the tag fake-emr:hold takes one of…")
	})
}
