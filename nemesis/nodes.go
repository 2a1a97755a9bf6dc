package nemesis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
)

// onEach acts on all nodes at once, so that none has time to learn what became of another. It joins what each
// returns, after the node's name.
func onEach(nodes []*broker.Node, act func(*broker.Node) (string, error)) (string, error) {
	var group errgroup.Group
	results := make([]string, len(nodes))
	for i, n := range nodes {
		group.Go(func() error {
			result, err := act(n)
			if err != nil {
				return fmt.Errorf("%s: %w", n.Name, err)
			}
			results[i] = n.Name + " " + result
			return nil
		})
	}
	err := group.Wait()
	return strings.Join(results, "; "), err
}

// doEach is onEach for an action that has nothing to say.
func doEach(nodes []*broker.Node, act func(*broker.Node) error) error {
	_, err := onEach(nodes, func(n *broker.Node) (string, error) { return "", act(n) })
	return err
}

// answering is evidence that each node answers requests.
func answering(nodes []*broker.Node) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(nodes, func(n *broker.Node) (string, error) {
			return "answers requests again", n.Ping(ctx)
		})
	}
}

func namesOf(nodes []*broker.Node) []string {
	names := []string{}
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	return names
}

func joinNames(nodes []*broker.Node) string { return strings.Join(namesOf(nodes), ", ") }

func without[T comparable](all []T, unwanted ...T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return slices.Contains(unwanted, item) })
}
