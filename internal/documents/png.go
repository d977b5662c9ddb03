package documents

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// withoutDamagedExtras drops a PNG's ancillary chunks whose checksums are wrong. Viewers pass over those, and image/png refuses the file.
func withoutDamagedExtras(file []byte) []byte {
	const signature, framing = "\x89PNG\r\n\x1a\n", 12
	rest, isPNG := bytes.CutPrefix(file, []byte(signature))
	if !isPNG {
		return file
	}
	kept := append(make([]byte, 0, len(file)), signature...)
	for len(rest) >= framing && uint64(binary.BigEndian.Uint32(rest)) <= uint64(len(rest)-framing) {
		chunk := rest[:framing+int(binary.BigEndian.Uint32(rest))]
		named, sum := chunk[4:len(chunk)-4], chunk[len(chunk)-4:]
		if critical := named[0] < 'a'; critical || crc32.ChecksumIEEE(named) == binary.BigEndian.Uint32(sum) {
			kept = append(kept, chunk...)
		}
		rest = rest[len(chunk):]
	}
	return append(kept, rest...)
}
