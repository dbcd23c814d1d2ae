package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// maxStaged bounds what one run downloads.
	maxStaged = 8 << 30
	// emrSparkHome is where AWS's own examples find Spark's.
	emrSparkHome = "/usr/lib/spark/"
)

// stage brings the files that a command names into its run's folder.
type stage struct {
	ctx          context.Context
	bucket       *bucket // nil without an upstream
	region, home string
	folder       *os.Root
	count        int
	bytes        int64
}

// fetch returns the local files that a URI stands for, renamed to the alias if there is one. It
// returns none for what Spark can find by itself.
func (s *stage) fetch(uri, alias string) (files []string, err error) {
	source, inS3 := parseObject(s.region, uri)
	if !inS3 {
		return s.installed(uri), nil
	}
	if s.bucket == nil {
		return nil, fmt.Errorf("%s cannot be read: start fake-emr with --upstream URL, naming an S3 server", uri)
	}
	objects, err := s.bucket.glob(s.ctx, source)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		file, err := s.download(o, cmp.Or(alias, o.key[strings.LastIndexByte(o.key, '/')+1:]))
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func plainName(name string) bool {
	return name != "." && filepath.IsLocal(name) && !strings.ContainsAny(name, `/\`)
}

// download gives each object a folder of its own, since two may have one name.
func (s *stage) download(o object, name string) (string, error) {
	if !plainName(name) {
		return "", fmt.Errorf("%s does not name a file", o)
	}
	body, err := s.bucket.get(s.ctx, o)
	if err != nil {
		return "", err
	}
	defer body.Close()
	s.count++
	name = filepath.Join("staged", strconv.Itoa(s.count), name)
	if err := s.folder.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return "", err
	}
	file, err := s.folder.Create(name)
	if err != nil {
		return "", err
	}
	n, err := io.Copy(file, io.LimitReader(body, maxStaged+1-s.bytes))
	if s.bytes += n; s.bytes > maxStaged {
		err = fmt.Errorf("a run may stage at most %d GiB", maxStaged>>30)
	}
	return filepath.Join(s.folder.Name(), name), o.failed(errors.Join(err, file.Close()))
}

// installed finds a file of EMR's Spark in ours, where the examples jar has a version in its name.
func (s *stage) installed(uri string) []string {
	rest, ok := strings.CutPrefix(path.Clean(strings.TrimPrefix(strings.TrimPrefix(uri, "local:"), "file:")), emrSparkHome)
	if !ok {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(s.home, strings.Replace(rest, "spark-examples.jar", "spark-examples*.jar", 1))) // a bad pattern fits nothing
	return files
}

// expose links a staged file into the working directory, as YARN and EMR Serverless do for a driver.
func (s *stage) expose(file string) {
	_ = s.folder.Symlink(file, filepath.Join(workFolder, filepath.Base(file))) // of two with one name, the first wins
}

// fileURI is safe in Spark's comma-separated lists.
func fileURI(file string) string {
	return strings.ReplaceAll((&url.URL{Scheme: "file", Path: filepath.ToSlash(file)}).String(), ",", "%2C")
}
