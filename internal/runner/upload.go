package runner

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fake-emr/fake-emr/internal/lifecycle"
)

const (
	uploadWorkers = 4
	uploadQueue   = 10_000
	uploadTimeout = 2 * time.Minute
	// uploadDrain, with the server's own grace, is within the ten seconds that Docker allows.
	uploadDrain = 5 * time.Second
)

// uploader writes the logs of ended attempts to S3. A slow upstream never slows the server: past
// the queue's size, logs are dropped and the server's log says so.
type uploader struct {
	bucket  *bucket
	archive *archive
	log     *log.Logger

	queue     chan *lifecycle.Job
	ctx       context.Context
	giveUp    context.CancelFunc
	workers   sync.WaitGroup
	abandoned atomic.Int64
	closing   sync.Once
}

func newUploader(b *bucket, a *archive, logger *log.Logger) *uploader {
	u := &uploader{bucket: b, archive: a, log: logger, queue: make(chan *lifecycle.Job, uploadQueue)}
	u.ctx, u.giveUp = context.WithCancel(context.Background())
	for range uploadWorkers {
		u.workers.Go(u.work)
	}
	return u
}

// add does nothing without an upstream. Work that never started has no logs.
func (u *uploader) add(job lifecycle.Job) {
	if u == nil || job.LogURI == "" || job.Started == 0 {
		return
	}
	select {
	case u.queue <- &job:
	default:
		u.log.Printf("logs: those of %s were not uploaded: the upstream is too far behind", job.ID)
	}
}

func (u *uploader) work() {
	zip := gzip.NewWriter(nil) // its large tables are made at first use, and then reused
	for job := range u.queue {
		if err := u.upload(job, zip); err != nil && u.ctx.Err() != nil {
			u.abandoned.Add(1)
		} else if err != nil {
			u.log.Printf("logs: those of %s were not uploaded: %v", job.ID, err)
		}
	}
}

// logFile is one object. Its stream is empty if nothing here writes to it.
type logFile struct{ uri, stream string }

// layout is AWS's. Clients look for stdout and stderr, so those go first.
func layout(job *lifecycle.Job) []logFile {
	folder := job.LogURI
	if job.Hive {
		folder += "HIVE_DRIVER/"
	} else if job.Serverless {
		folder += "SPARK_DRIVER/"
	}
	files := []logFile{{folder + "stdout.gz", lifecycle.Stdout}, {folder + "stderr.gz", lifecycle.Stderr}}
	if !job.Serverless {
		files = append(files, logFile{folder + "controller.gz", lifecycle.Controller}, logFile{folder + "syslog.gz", ""})
	}
	if job.NodeLogURI != "" { // clients list node/ to find the primary's folder
		files = append(files, logFile{job.NodeLogURI + "daemons/instance-state/instance-state.log.gz", ""})
	}
	return files
}

func (u *uploader) upload(job *lifecycle.Job, zip *gzip.Writer) error {
	ctx, cancel := context.WithTimeout(u.ctx, uploadTimeout)
	defer cancel()
	for _, file := range layout(job) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var body bytes.Buffer
		zip.Reset(&body)
		if file.stream != "" {
			_, _ = io.WriteString(zip, job.Preface(file.stream)) // a buffer does not fail
			if job.Real {
				if _, err := u.archive.copy(ctx, zip, *job, file.stream, false); err != nil {
					return err
				}
			}
			_, _ = io.WriteString(zip, job.Epilogue(file.stream))
		}
		_ = zip.Close()
		target, _ := parseObject(job.Region, file.uri) // LogFolder made it
		if err := u.bucket.put(ctx, target, body.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (u *uploader) close() {
	if u == nil {
		return
	}
	u.closing.Do(func() { close(u.queue) })
	defer time.AfterFunc(uploadDrain, u.giveUp).Stop()
	u.workers.Wait()
	u.giveUp()
	u.bucket.transport.CloseIdleConnections()
	if n := u.abandoned.Swap(0); n > 0 {
		u.log.Printf("logs: those of %d steps or job runs were not uploaded before shutdown", n)
	}
}
