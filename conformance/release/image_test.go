//go:build clients

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fake-emr/fake-emr/internal/testbin"
)

// standInBuilder commits an image under the name of the Dockerfile's builder, so that the test
// pulls nothing. It has a shell, and expects this machine's Go and its caches to be mounted.
func standInBuilder(s shell) (mounts []string) {
	dockerfile, err := os.ReadFile(filepath.Join(testbin.Root(), "Dockerfile"))
	check(s.t, err)
	container := s.run("buildah", "from", "scratch")
	s.run("buildah", "copy", container, testbin.Tool(s.t, "busybox"), "/bin/sh")
	s.run("buildah", "copy", container, testbin.Tool(s.t, "busybox"), "/bin/mkdir")
	s.run("buildah", "copy", container, "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/certs/")
	s.run("buildah", "run", container, "--", "/bin/mkdir", "-p", "/tmp")
	s.run("go", "-C", testbin.Root(), "mod", "download")
	config := []string{"config", "--env", "PATH=/GOROOT/bin:/bin", "--env", "GOPROXY=off", "--env", "GOTOOLCHAIN=local"}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		config, mounts = append(config, "--env", name+"=/"+name), append(mounts, "--volume", s.run("go", "env", name)+":/"+name)
	}
	s.run("buildah", append(config, container)...)
	s.run("buildah", "commit", container, regexp.MustCompile(`(\S+) AS build`).FindStringSubmatch(string(dockerfile))[1])
	return mounts
}

func TestImage(t *testing.T) {
	dir := t.TempDir()
	storage := filepath.Join(dir, "storage.conf")
	check(t, os.WriteFile(storage, []byte("[storage]\ndriver = \"vfs\"\ngraphroot = \""+dir+"/graph\"\nrunroot = \""+dir+"/run\"\n"), 0o600))
	s := shell{t, testbin.Root(), []string{"CONTAINERS_STORAGE_CONF=" + storage, "BUILDAH_ISOLATION=chroot", "BUILDAH_FORMAT=docker"}}
	s.run("buildah", append(append([]string{"bud", "--pull-never", "--network", "host", "--tag", "fake-emr"}, standInBuilder(s)...), ".")...)

	var image struct {
		Docker struct {
			Config struct {
				User        string
				Entrypoint  []string
				Volumes     map[string]any
				Healthcheck struct{ Test []string }
			} `json:"config"`
		}
	}
	check(t, json.Unmarshal([]byte(s.run("buildah", "inspect", "--type", "image", "fake-emr")), &image))
	config := image.Docker.Config
	if _, hasVolume := config.Volumes["/data"]; config.User != "65532:65532" || !hasVolume || len(config.Healthcheck.Test) < 2 {
		t.Fatalf("the image's configuration is %+v", config)
	}
	root := s.run("buildah", "mount", s.run("buildah", "from", "--pull-never", "fake-emr"))
	if files := (shell{t: t, dir: root}).run("find", ".", "-type", "f", "-size", "+0"); strings.Count(files, "\n") != 1 {
		t.Errorf("the image should hold the binary and the certificates, and no Java:\n%s", files)
	}

	// Docker gives a new volume the image's own /data, with its owner.
	volume := filepath.Join(dir, "volume")
	s.run("cp", "-a", filepath.Join(root, "data"), volume)
	inNewContainer := func(listen string, args ...string) []string {
		container := s.run("buildah", "from", "--pull-never", "fake-emr")
		s.run("buildah", "config", "--volume", "/data-", container) // or buildah mounts a volume of its own over ours
		return append([]string{"run", "--network", "host", "--env", "FAKE_EMR_LISTEN=" + listen, "--volume", volume + ":/data", container, "--"}, args...)
	}
	mainJob(t, func() *exec.Cmd { return s.command("buildah", inNewContainer("127.0.0.1:0", config.Entrypoint...)...) }, func(url string) {
		s.run("buildah", inNewContainer(strings.TrimPrefix(url, "http://"), config.Healthcheck.Test[1:]...)...)
	})
}
