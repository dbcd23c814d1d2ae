// Package reliability tries to break the server: with random commands, mutated and oversized
// requests, kills, full disks and damaged stores. It speaks plain HTTP, since SDKs refuse to send
// most of what it does.
package reliability
