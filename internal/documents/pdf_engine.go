package documents

import (
	"context"
	"io"
	"os"
	"runtime"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// startEngine starts PDFium in WebAssembly. Compiled code in dir only saves
// time, so if that is damaged or cannot be written, it is dropped.
func startEngine(dir string) (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling)
	if dir != "" {
		if compiled, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if engine, err := startEngineWith(config.WithCompilationCache(compiled)); err == nil {
				return engine, nil
			}
			_ = os.RemoveAll(dir)
		}
	}
	return startEngineWith(config)
}

func startEngineWith(config wazero.RuntimeConfig) (pdfium.Pdfium, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	memory, err := reserve(maxMemory)
	if err != nil {
		return nil, err
	}
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return fixedMemory(memory) }))
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, RuntimeConfig: config, MaxIdle: 1, MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // left out, it would mount the whole disk
		Stdout:   io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

// fixedMemory is all that the engine may have. The system backs only the pages
// that are used, while memory that grew by copies would take several times the limit.
type fixedMemory []byte

func (m fixedMemory) Reallocate(size uint64) []byte {
	if size > uint64(len(m)) || commit(m[:size]) != nil {
		return nil
	}
	return m[:size]
}

func (fixedMemory) Free() {}
