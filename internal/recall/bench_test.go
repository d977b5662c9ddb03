package recall

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"
)

// noise gives each text a vector of 384 dimensions that all others lean towards, as a real model's do.
var noise = &Embedder{"noise", func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		random, vector := rand.New(rand.NewPCG(uint64(keyOf(text)), 0)), make([]float32, 384)
		for i := range vector {
			vector[i] = random.Float32() - 0.5 + 0.15*float32(i%3-1)
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkHybridQuery asks for five words in passages of 120, all drawn by Zipf's law. A query leaves out the 50 commonest, as it does English ones.
func BenchmarkHybridQuery(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.05, 2, 50_000)
			words := func(n int, least uint64) string {
				var drawn []string
				for len(drawn) < n {
					if rank := zipf.Uint64(); rank >= least {
						drawn = append(drawn, fmt.Sprintf("w%x", rank))
					}
				}
				return strings.Join(drawn, " ")
			}
			dir, before := b.TempDir(), heap()
			x := open(b, dir)
			var batch Batch
			var indexing time.Duration
			for n := 10; n <= size; n += 10 {
				file := Source{Name: fmt.Sprint(n)}
				for range 10 {
					file.Passages = append(file.Passages, Passage{Text: words(120, 0)})
				}
				if batch.Add(file) || n == size {
					began := time.Now()
					check(b, x.Put(batch.Sources...))
					batch, indexing = Batch{}, indexing+time.Since(began)
				}
			}
			<-x.Embed(noise)
			check(b, x.Close())
			began := time.Now()
			x = open(b, dir)
			opening, held := time.Since(began), heap()-before
			for b.Loop() {
				if result, err := x.Search(b.Context(), Query{Text: words(5, 50)}, noise); err != nil || result.Note != "" || len(result.Hits) != defaultLimit {
					b.Fatal(result, err)
				}
			}
			b.ReportMetric(indexing.Seconds(), "s-to-index")
			b.ReportMetric(opening.Seconds()*1000, "ms-to-open")
			b.ReportMetric(held, "MiB-heap")
		})
	}
}
