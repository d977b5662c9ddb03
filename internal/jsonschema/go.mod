module github.com/santhosh-tekuri/jsonschema/v6

go 1.26

require (
	github.com/google/jsonschema-go v0.4.2
	golang.org/x/text v0.14.0
)
