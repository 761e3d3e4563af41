// Tool prints the path of a program that the tests use, such as helm, and installs it if need be.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/capi-faultline/faultline/test/local"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tool NAME")
	}
	path, err := local.Tool(context.Background(), os.Stderr, os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
