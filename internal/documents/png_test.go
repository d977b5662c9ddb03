package documents

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"
)

func TestAPNGWithADamagedCommentIsRead(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	const afterHeader = 33
	read, err := readImage(t.Context(), slices.Insert(slices.Clone(file.Bytes()), afterHeader, []byte("\x00\x00\x00\x03tEXta\x00bSUM!")...))
	if err != nil || !bytes.Equal(read.image.Content, file.Bytes()) {
		t.Error(err)
	}
}
