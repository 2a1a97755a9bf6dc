package reports

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// checksum is a file's SHA-256. Path is relative to the output directory.
type checksum struct{ Path, Sum string }

// runFiles lists the plain files of a run directory, which is given relative to out.
// The reports are left out: they lie in the run directory when that is the output directory too.
func runFiles(out, dir string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(filepath.Join(out, dir)), ".", func(name string, d fs.DirEntry, err error) error {
		if name = path.Join(dir, name); err == nil && d.Type().IsRegular() && !slices.Contains(reportFiles, name) && name != evidenceFile && name != checksumFile {
			files = append(files, name)
		}
		return err
	})
	return files, err
}

func checksums(out string, files ...string) ([]checksum, error) {
	var sums []checksum
	for _, name := range files {
		file, err := os.Open(filepath.Join(out, name))
		if err != nil {
			return nil, err
		}
		digest := sha256.New()
		_, err = io.Copy(digest, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		sums = append(sums, checksum{name, hex.EncodeToString(digest.Sum(nil))})
	}
	return sums, nil
}

// line is as sha256sum writes it, which marks a name that it had to escape.
func (c checksum) line() string {
	if escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(c.Path); escaped != c.Path {
		return `\` + c.Sum + "  " + escaped + "\n"
	}
	return c.Sum + "  " + c.Path + "\n"
}
