package hooks

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// asEncodingJSON reads and writes as encoding/json does, but does not check the whole text before it decodes.
var asEncodingJSON = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// decodeRequest reads a request as it arrives. Equal templates and values share one slice, so the hooks can recognize a repeated one by its address.
func decodeRequest[Request any](body io.Reader, req *Request) error {
	seed, known := maphash.MakeSeed(), map[uint64][]byte{}
	intern := func(decoder *jsontext.Decoder, into *[]byte) error {
		value, err := decoder.ReadValue()
		if err != nil || value.Kind() == 'n' {
			return err
		}
		key := maphash.Bytes(seed, value)
		if !bytes.Equal(known[key], value) {
			known[key] = bytes.Clone(value)
		}
		*into = known[key]
		return nil
	}
	source := &errorRecorder{Reader: body}
	err := jsonv2.UnmarshalRead(bufio.NewReaderSize(source, bufferBytes), req, asEncodingJSON, jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
		jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, o *runtime.RawExtension) error { return intern(d, &o.Raw) }),
		jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, v *apiextensionsv1.JSON) error { return intern(d, &v.Raw) }),
	)))
	switch {
	case source.err != nil:
		return fmt.Errorf("error reading request: %w", source.err)
	case err != nil:
		return fmt.Errorf("error unmarshalling request: %.1000w", err)
	}
	return nil
}

// errorRecorder keeps the first read error, because the decoder ignores an error that is returned together with some bytes.
type errorRecorder struct {
	io.Reader
	err error
}

func (r *errorRecorder) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
