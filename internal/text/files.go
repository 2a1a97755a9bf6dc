package text

import (
	"errors"
	"io/fs"
	"syscall"
)

// FileProblem says why a path could not be used, and what to do about it. It does not repeat the path.
func FileProblem(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "it does not exist; check the path"
	case errors.Is(err, fs.ErrPermission):
		return "this user has no permission; check its owner and mode"
	case errors.Is(err, syscall.EISDIR):
		return "it is a folder; name a file"
	case errors.Is(err, syscall.ENOTDIR):
		return "a file is where a folder should be; check the path"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "the disk is full; free some space"
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error() + "; check the path"
}
