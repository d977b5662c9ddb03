package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"orkas/events"
)

const (
	// maxPixels is above the photos of a 108-megapixel phone.
	maxPixels = 120_000_000
	// Anthropic takes no longer side once a request has over 20 images, and no
	// request over 32 MB, which 20 images of this size fit in as base64.
	maxImageSide  = 2000
	maxImageBytes = 1 << 20
)

// readImage passes on a file that decodes and that providers take as it is, and otherwise encodes one.
func readImage(ctx context.Context, file []byte) (converted, error) {
	if isWebP(file) && len(file) > 20 && string(file[12:16]) == "VP8X" && file[20]&2 != 0 {
		return converted{}, errors.New("this is an animated WebP image: save one frame of it as PNG")
	}
	file = withoutDamagedExtras(file)
	header, format, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return converted{}, damaged("image", err)
	}
	if pixels := int64(header.Width) * int64(header.Height); pixels > maxPixels {
		return converted{}, fmt.Errorf("this image has %d×%d pixels, and the limit is %d million: scale it down or crop it", header.Width, header.Height, maxPixels/1_000_000)
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return converted{}, damaged("image", err)
	} else if picture.Bounds().Empty() {
		return converted{}, damaged("image", errors.New("it has no pixels"))
	}
	// Providers ignore the orientation, and some refuse a GIF that is animated.
	orientation, longest := exifOrientation(file, format), longestSide(picture)
	if longest <= maxImageSide && len(file) <= maxImageBytes && orientation == 1 && format != "gif" && header.ColorModel != color.CMYKModel {
		return converted{kind: Image, image: &events.Image{MediaType: "image/" + format, Content: file}}, nil
	}
	for side := min(longest, maxImageSide); ctx.Err() == nil; side = side * 3 / 4 {
		shown := upright(shrink(picture, side), orientation)
		encoded, err := encode(shown, format != "jpeg")
		if err != nil {
			return converted{}, err
		} else if len(encoded.Content) > maxImageBytes {
			continue
		}
		result := converted{kind: Image, image: encoded}
		if side < longest {
			result.note = fmt.Sprintf("The image was scaled down to %d×%d pixels, from %d on its longer side. To see detail, read a cropped copy.", shown.Bounds().Dx(), shown.Bounds().Dy(), longest)
		}
		return result, nil
	}
	return converted{}, ctx.Err()
}

func longestSide(picture image.Image) int { return max(picture.Bounds().Dx(), picture.Bounds().Dy()) }

// shrink goes at most by halves, so that every pixel counts and thin lines survive.
func shrink(picture image.Image, side int) image.Image {
	width, height, longest := picture.Bounds().Dx(), picture.Bounds().Dy(), longestSide(picture)
	for step := longest; step > side; {
		step = max(side, (step+1)/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(1, width*step/longest), max(1, height*step/longest)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
	return picture
}

// encode makes a PNG, which keeps text sharp, if that is wanted and small enough, or else a JPEG on white.
func encode(picture image.Image, lossless bool) (*events.Image, error) {
	var file bytes.Buffer
	if lossless {
		if err := png.Encode(&file, picture); err != nil || file.Len() <= maxImageBytes {
			return &events.Image{MediaType: "image/png", Content: file.Bytes()}, err
		}
		file = bytes.Buffer{}
	}
	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, picture, opaque.Rect.Min, draw.Over)
	err := jpeg.Encode(&file, opaque, &jpeg.Options{Quality: 85})
	return &events.Image{MediaType: "image/jpeg", Content: file.Bytes()}, err
}
