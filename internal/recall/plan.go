package recall

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/scorch_segment_api/v2"
)

// fullSegment is the count of documents past which a segment takes no more, so that no change costs more as an index grows.
const fullSegment = 8192

// merger is what becomes one new segment: pieces, less their dead documents.
type merger struct {
	pieces []api.Segment
	dead   []*roaring.Bitmap
	size   uint64
}

func (m *merger) add(piece api.Segment, dead *roaring.Bitmap) {
	m.pieces, m.dead, m.size = append(m.pieces, piece), append(m.dead, dead), m.size+piece.Count()-dead.GetCardinality()
}

// plan returns the segments that stay as they are, those that go, and what takes their place.
func (x *Index) plan(names map[string]bool, pieces []api.Segment) (kept, retired []*segment, mergers []merger) {
	var newest merger
	for _, piece := range pieces {
		newest.add(piece, roaring.New())
	}
	deleted := func(source *held) bool { return len(pieces) == 0 && names[source.name] }
	for _, s := range slices.Backward(x.segments) {
		dead := s.dead(names)
		switch live := s.Count() - dead.GetCardinality(); {
		case live == 0:
		case live < fullSegment && live <= newest.size && newest.size < 2*fullSegment:
			// A segment that is no larger than the new one joins it, so few are ever small.
			newest.add(s.Segment, dead)
		case live < s.Count()/2 || slices.ContainsFunc(s.sources, deleted):
			var alone merger
			alone.add(s.Segment, dead)
			mergers = append(mergers, alone)
		default:
			kept = append(kept, s)
			continue
		}
		retired = append(retired, s)
	}
	if slices.Reverse(kept); newest.size > 0 {
		mergers = append(mergers, newest)
	}
	return kept, retired, mergers
}
