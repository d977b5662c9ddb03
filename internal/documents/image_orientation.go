package documents

import (
	"bytes"
	"encoding/binary"
	"image"
)

// exifOrientation returns how a camera says its picture is turned, from 1 (upright) to 8.
func exifOrientation(file []byte, format string) int {
	var tiff []byte
	switch format {
	case "jpeg":
		_, tiff, _ = bytes.Cut(file, []byte("Exif\x00\x00"))
	case "png":
		_, tiff, _ = bytes.Cut(file, []byte("eXIf"))
	case "webp":
		if at := bytes.LastIndex(file, []byte("EXIF")); at >= 0 {
			tiff = bytes.TrimPrefix(file[min(at+8, len(file)):], []byte("Exif\x00\x00"))
		}
	}
	var order binary.ByteOrder = binary.BigEndian
	if hasPrefix(tiff, "II") {
		order = binary.LittleEndian
	}
	if len(tiff) < 8 || order.Uint16(tiff[2:]) != 42 || int64(order.Uint32(tiff[4:])) > int64(len(tiff)-2) {
		return 1
	}
	const entryBytes, orientationTag = 12, 0x112
	directory := tiff[order.Uint32(tiff[4:]):]
	for left, entries := order.Uint16(directory), directory[2:]; left > 0 && len(entries) >= entryBytes; left, entries = left-1, entries[entryBytes:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return int(value)
		}
	}
	return 1
}

// upright undoes an EXIF orientation.
func upright(picture image.Image, orientation int) image.Image {
	if orientation == 1 {
		return picture
	}
	from := picture.Bounds()
	transposed := orientation >= 5
	width, height := from.Dx(), from.Dy()
	if transposed {
		width, height = height, width
	}
	turned := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			fromX, fromY := x, y
			if orientation%4 >= 2 {
				fromX = width - 1 - x
			}
			if (orientation-1)%4 >= 2 {
				fromY = height - 1 - y
			}
			if transposed {
				fromX, fromY = fromY, fromX
			}
			turned.Set(x, y, picture.At(from.Min.X+fromX, from.Min.Y+fromY))
		}
	}
	return turned
}
