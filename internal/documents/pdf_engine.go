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
	const wasmPageBytes = 64 << 10
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxPDFMemory / wasmPageBytes)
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
