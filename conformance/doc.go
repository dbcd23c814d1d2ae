// Package conformance tests fake-emr as a black box, through the real AWS SDK for Go. Every test
// runs twice: against a server in memory, and against one that reloads its store from disk
// before each request, where a change that was not stored shows up as a wrong answer.
package conformance
