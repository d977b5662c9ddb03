package web

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestInert(t *testing.T) {
	for page, want := range map[string]string{
		"\uFEFF<!doctype html><p class=a>é &amp; b":                      `<!DOCTYPE html><p class="a">é &amp; b`,
		"\xff\xfe<\x00b\x00>\x00<\x00l\x00i\x00n\x00k\x00>\x00":          `<b>`,
		`<IFRAME srcdoc="<iframe src=//h>">x</iframe><frame src=//h>y`:   `y`,
		`<base href=//h><meta http-equiv=refresh><object>x</object>`:     `x`,
		`<noscript><link rel=preconnect href=//h><b>x</b></noscript>`:    `<noscript><b>x</b></noscript>`,
		`<a href=//h>x</a><a href=#top>`:                                 `<a>x</a><a href="#top">`,
		`<a xlink:href=//h><set attributeName=href /><image href=data:>`: `<a><set/><image href="data:">`,
		`<style>@media (width < 9px){a>b{content:"<i>"}}</style>`:        `<style>@media (width < 9px){a>b{content:"\3c i>"}}</style>`,
	} {
		if got := string(inert([]byte(page))); got != want {
			t.Errorf("%q: got %q, want %q", page, got, want)
		}
	}
}

func TestInertSurvivesParsing(t *testing.T) {
	pieces := strings.Split(`<svg>|</svg>|<math>|<mtext>|<mglyph>|<table>|<form>|</form>|<style>|</style>|<style/>|<noscript>|</noscript>|<title>|</title>|`+
		`<textarea>|<xmp>|<select>|<template shadowrootmode=open>|<!--|-->|<![CDATA[|]]>|<p title="|">|<|>|<b |=|'|&lt;|iframe |<iframe>|<a href=//h>|<link>|`+"\xff|\x00", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var page []byte
		for range 10 {
			page = append(page, pieces[random.IntN(len(pieces))]...)
		}
		tree, err := html.ParseWithOptions(bytes.NewReader(inert(page)), html.ParseOptionEnableScripting(false))
		if err != nil {
			continue
		}
		for node := range tree.Descendants() {
			live := node.Type == html.ElementNode && (node.Data == "iframe" || node.Data == "link")
			for _, a := range node.Attr {
				live = live || a.Key == "href"
			}
			if live {
				t.Fatalf("%q became %q", page, inert(page))
			}
		}
	}
}
