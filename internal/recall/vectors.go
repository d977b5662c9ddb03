package recall

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"slices"

	"orkas/internal/home"
)

// vectors holds the direction of each text, in a byte for each dimension. Its file is the count of dimensions
// and then records, each a key, a scale, those bytes and a CRC-32. The first record, under the key of the
// model's name, is that of the probe.
type vectors struct {
	// path is empty for vectors that are only in memory.
	path    string
	dims    int
	records []byte
	// signs has a bit for each dimension of each record, for a rough first pass.
	signs []byte
	slots map[textKey]int
	// version is new after each change.
	version *byte
}

// links has the slot of each of a segment's documents, or -1, in one version of the vectors.
type links struct {
	version *byte
	slots   []int32
}

// slotsOf spares a query a look-up for every passage.
func (v *vectors) slotsOf(s *segment) []int32 {
	if known := s.links.Load(); known != nil && known.version == v.version {
		return known.slots
	}
	slots := make([]int32, len(s.keys))
	for doc, key := range s.keys {
		if slot, have := v.slots[key]; have {
			slots[doc] = int32(slot)
		} else {
			slots[doc] = -1
		}
	}
	s.links.Store(&links{v.version, slots})
	return slots
}

const (
	keyBytes, scaleBytes, sumBytes, dimsBytes = 8, 4, 4, 4

	maxDims = 1 << 14
	// sameModel is the least similarity between two vectors that one model gives for one text.
	sameModel = 0.98
)

func (v *vectors) recordBytes() int { return keyBytes + scaleBytes + v.dims + sumBytes }
func (v *vectors) signBytes() int   { return (v.dims + 31) / 32 * 4 }

func (v *vectors) record(slot int) []byte { return v.records[slot*v.recordBytes():][:v.recordBytes()] }

func recordKey(record []byte) textKey { return textKey(binary.BigEndian.Uint64(record)) }

func recordScale(record []byte) float32 {
	return math.Float32frombits(binary.BigEndian.Uint32(record[keyBytes:]))
}

func levels(record []byte) []byte { return record[keyBytes+scaleBytes : len(record)-sumBytes] }

// normalize scales a vector to a length of one, unless it has none.
func normalize(vector []float32) {
	var squares float64
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	for i := range vector {
		vector[i] /= float32(max(math.Sqrt(squares), 1e-30))
	}
}

func appendRecord(records []byte, key textKey, unit []float32) []byte {
	start, scale := len(records), max(slices.Max(unit), -slices.Min(unit))/math.MaxInt8
	records = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(records, uint64(key)), math.Float32bits(scale))
	for _, value := range unit {
		records = append(records, byte(int8(math.Round(float64(value/max(scale, 1e-30))))))
	}
	return binary.BigEndian.AppendUint32(records, crc32.ChecksumIEEE(records[start:]))
}

// take adds the records that are whole, and reports whether all were.
func (v *vectors) take(records []byte) (whole bool) {
	whole, v.version = true, new(byte)
	for record := range slices.Chunk(records, v.recordBytes()) {
		end := len(record) - sumBytes
		if len(record) < v.recordBytes() || crc32.ChecksumIEEE(record[:end]) != binary.BigEndian.Uint32(record[end:]) {
			whole = false
			continue
		}
		v.slots[recordKey(record)] = len(v.records) / len(record)
		v.records = append(v.records, record...)
		start := len(v.signs)
		v.signs = append(v.signs, make([]byte, v.signBytes())...)
		for i, level := range levels(record) {
			if int8(level) > 0 {
				v.signs[start+i/8] |= 1 << (i % 8)
			}
		}
	}
	return whole
}

// load reads the file. What is damaged in it is simply embedded again.
func (v *vectors) load() {
	content, _ := os.ReadFile(v.path)
	if len(content) < dimsBytes {
		return
	}
	records := content[dimsBytes:]
	v.dims, v.slots, v.records = int(min(binary.BigEndian.Uint32(content), maxDims)), map[textKey]int{}, records[:0]
	if !v.take(records) && v.save() != nil {
		*v = vectors{path: v.path}
	}
}

func (v *vectors) save() error {
	if v.path == "" {
		return nil
	}
	return home.Replace(v.path, append(binary.BigEndian.AppendUint32(nil, uint32(v.dims)), v.records...))
}

func modelKey(model string) textKey { return keyOf("\x00" + model) }

func (v *vectors) madeBy(model string) bool {
	return len(v.records) > 0 && recordKey(v.records) == modelKey(model)
}

// agree reports whether this model made the vectors. A server may swap what is behind a name, which only the probe shows.
func (v *vectors) agree(model string, probe []float32) bool {
	return v.madeBy(model) && v.dims == len(probe) &&
		(v.similarity(0, probe) >= sameModel || slices.Equal(v.record(0), appendRecord(nil, modelKey(model), probe)))
}

// adopt discards the vectors of any other model.
func (v *vectors) adopt(model string, probe []float32) error {
	if v.agree(model, probe) {
		return nil
	}
	*v = vectors{path: v.path, dims: len(probe), slots: map[textKey]int{}}
	v.take(appendRecord(nil, modelKey(model), probe))
	return v.save()
}

// add does not sync the file: what a power cut tears is found by load.
func (v *vectors) add(records []byte) error {
	if v.take(records); v.path == "" {
		return nil
	}
	file, err := os.OpenFile(v.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return v.save()
	}
	_, err = file.Write(records)
	return errors.Join(err, file.Close())
}

// keepOnly discards the vectors of texts that are no longer in the segments.
func (v *vectors) keepOnly(segments []*segment) error {
	if len(v.records) == 0 {
		return nil
	}
	kept := vectors{path: v.path, dims: v.dims, slots: map[textKey]int{}}
	kept.take(v.record(0))
	for at := range passagesIn(segments, nil) {
		_, have := kept.slots[at.key()]
		if slot, had := v.slots[at.key()]; had && !have {
			kept.take(v.record(slot))
		}
	}
	*v = kept
	return v.save()
}

func (v *vectors) similarity(slot int, unit []float32) (sum float32) {
	record := v.record(slot)
	for i, level := range levels(record) {
		sum += float32(int8(level)) * unit[i]
	}
	return sum * recordScale(record)
}

// estimator returns a quick stand-in for similarity, which sums the query where a record is positive.
func (v *vectors) estimator(unit []float32) func(slot int) float32 {
	sums := make([][256]float32, v.signBytes())
	for i, value := range unit {
		bit := 1 << (i % 8)
		for lower := range bit {
			sums[i/8][bit|lower] = sums[i/8][lower] + value
		}
	}
	return func(slot int) float32 {
		// Four sums do not wait on each other.
		var a, b, c, d float32
		for signs, rest := v.signs[slot*len(sums):][:len(sums)], sums; len(signs) >= 4 && len(rest) >= 4; signs, rest = signs[4:], rest[4:] {
			a, b, c, d = a+rest[0][signs[0]], b+rest[1][signs[1]], c+rest[2][signs[2]], d+rest[3][signs[3]]
		}
		return a + b + c + d
	}
}
