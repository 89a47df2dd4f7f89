package components

import (
	"archive/zip"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// noAssets is an empty file system.
var noAssets embed.FS

// packAssets copies files and folders of a module into one archive. A single file is installed by one rename and
// checked by one stat, and it is left uncompressed because it is read at each cluster's start.
func packAssets(archive string, module fs.FS, roots []string) (err error) {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	writer := zip.NewWriter(file)
	defer func() { err = errors.Join(err, writer.Close(), file.Close()) }()

	add := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(module, path)
		if err != nil {
			return err
		}
		var member io.Writer
		if member, err = writer.CreateHeader(&zip.FileHeader{Name: path, Method: zip.Store}); err == nil {
			_, err = member.Write(content)
		}
		return err
	}
	for _, root := range roots {
		if _, err := fs.Stat(module, root); errors.Is(err, fs.ErrNotExist) {
			return badVersion("its module has no %s, which Landfall needs", root)
		}
		if err := fs.WalkDir(module, root, add); err != nil {
			return err
		}
	}
	return nil
}

// packedAssets reads what packAssets wrote. The archive is opened on first use, and closed by the garbage collector.
type packedAssets func() (*zip.ReadCloser, error)

func openAssets(archive string) packedAssets {
	return sync.OnceValues(func() (*zip.ReadCloser, error) {
		reader, err := zip.OpenReader(archive)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged, and `landfall components install` repairs it: %w", archive, err)
		}
		return reader, nil
	})
}

// Open implements fs.FS.
func (open packedAssets) Open(name string) (fs.File, error) {
	reader, err := open()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return reader.Open(name)
}
