package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/atomicfile"
)

// checksum is a file's SHA-256. Path is relative to the output directory.
type checksum struct{ Path, Sum string }

// runChecksums covers the plain files of a run directory, which is given relative to out and may be empty.
// It leaves out the reports, which lie in the run directory when that is the output directory too.
func runChecksums(out, dir string, reportFiles []string) ([]checksum, error) {
	if dir == "" {
		return nil, nil
	}
	skipped := slices.Concat(reportFiles, []string{PageFile, ChecksumFile})
	var files []string
	err := fs.WalkDir(os.DirFS(filepath.Join(out, dir)), ".", func(name string, d fs.DirEntry, err error) error {
		name = path.Join(dir, name)
		if err == nil && d.Type().IsRegular() && !slices.Contains(skipped, name) {
			files = append(files, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return checksums(out, files...)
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
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		sums = append(sums, checksum{name, hex.EncodeToString(digest.Sum(nil))})
	}
	return sums, nil
}

// saveChecksums uses the format of sha256sum, which starts a line with a backslash if it had to escape the name.
func saveChecksums(file string, sums []checksum) error {
	escaper := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	var content []byte
	for _, c := range sums {
		escaped := escaper.Replace(c.Path)
		if escaped != c.Path {
			content = append(content, '\\')
		}
		content = fmt.Appendf(content, "%s  %s\n", c.Sum, escaped)
	}
	return atomicfile.Write(file, content)
}
