package documents

import (
	"bytes"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pngOf(t *testing.T, picture image.Image) []byte {
	var file bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func openImage(t *testing.T, file []byte) (Document, image.Image) {
	t.Helper()
	document, err := open(t, file, "picture")
	if err != nil {
		t.Fatal(err)
	}
	picture, format, err := image.Decode(bytes.NewReader(document.Image.Content))
	if err != nil || document.Kind != Image || document.Image.MediaType != "image/"+format || len(document.Image.Content) > maxImageBytes {
		t.Fatalf("%s of %d bytes decodes as %s: %v", document.Image.MediaType, len(document.Image.Content), format, err)
	}
	return document, picture
}

func TestSmallImagesPassUnchanged(t *testing.T) {
	for _, file := range [][]byte{pngOf(t, image.NewGray(image.Rect(0, 0, 9, 9))), fixture(t, "still.webp")} {
		if document, _ := openImage(t, file); !bytes.Equal(document.Image.Content, file) || document.Note() != "" {
			t.Errorf("%s was changed", document.Image.MediaType)
		}
		wantRefusal(t, file[:len(file)-14], "cut", "damaged")
	}
}

func TestLargeImagesShrink(t *testing.T) {
	document, wide := openImage(t, pngOf(t, image.NewGray(image.Rect(0, 0, 9000, 2))))
	if wide.Bounds().Size() != image.Pt(maxImageSide, 1) || !strings.Contains(document.Note(), "from 9000") {
		t.Errorf("got %v with note %q", wide.Bounds(), document.Note())
	}
	noise := image.NewNRGBA(image.Rect(0, 0, 600, 600))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	if _, heavy := openImage(t, pngOf(t, noise)); heavy.Bounds() != noise.Rect {
		t.Errorf("got %v", heavy.Bounds())
	}
	wantRefusal(t, []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), "bomb", "65535×65535 pixels")
}

func TestAnimatedGIFBecomesStill(t *testing.T) {
	frame := image.NewPaletted(image.Rect(0, 0, 4, 4), palette.Plan9)
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{1, 1}}); err != nil {
		t.Fatal(err)
	}
	if document, _ := openImage(t, file.Bytes()); document.Image.MediaType != "image/png" {
		t.Errorf("got %s", document.Image.MediaType)
	}
}

func TestPhotosAreTurnedUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 32, 16))
	draw.Draw(stored, image.Rect(0, 0, 8, 8), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := jpeg.Encode(&file, stored, nil); err != nil {
		t.Fatal(err)
	}
	// Where the stored top left corner belongs, for each orientation.
	for i, corner := range []image.Point{{0, 0}, {31, 0}, {31, 15}, {0, 15}, {0, 0}, {15, 0}, {15, 31}, {0, 31}} {
		exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
		_, shown := openImage(t, slices.Concat(file.Bytes()[:2], exif, []byte{byte(i + 1), 0, 0, 0, 0, 0, 0}, file.Bytes()[2:]))
		if color.GrayModel.Convert(shown.At(corner.X, corner.Y)).(color.Gray).Y < 200 || (shown.Bounds().Dx() == 16) != (i >= 4) {
			t.Errorf("orientation %d is wrong", i+1)
		}
	}
}
