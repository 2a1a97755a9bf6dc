package failover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// removeTimeout covers the session of a group's member that was killed, which keeps its group from being deleted.
	removeTimeout = 75 * time.Second
	// quietTime is how long nothing may come back. The mirror can create again what it has just been copying.
	quietTime = 4 * time.Second
)

// Remove deletes every topic and group whose name holds the ID, the mirror's copies too, and says what it saw.
// The clusters must be in the order in which the mirror copies.
func Remove(ctx context.Context, id string, clusters ...Cluster) (proof string, err error) {
	var opened []*cluster
	for _, c := range clusters {
		open, err := c.open()
		if err != nil {
			return "", err
		}
		defer open.close()
		opened = append(opened, open)
	}

	ctx, cancel := clock.WithTimeout(ctx, removeTimeout)
	defer cancel()
	var removed []string
	var trouble error
	for lastSeen := time.Now(); time.Since(lastSeen) < quietTime; {
		for _, c := range opened {
			found, err := c.removeOnce(ctx, id)
			removed = append(removed, found...)
			if len(found) > 0 || err != nil {
				lastSeen = time.Now()
			}
			if ctx.Err() == nil && (len(found) > 0 || err != nil) {
				trouble = describeTrouble(found, err)
			}
		}
		if !clock.Sleep(ctx, time.Second/2) || lacksRight(trouble) {
			return "", cmp.Or(trouble, context.Cause(ctx))
		}
	}
	slices.Sort(removed)
	return fmt.Sprintf("The drill's topics and groups (%d) were deleted, and for %s neither cluster listed any.",
		len(slices.Compact(removed)), quietTime), nil
}

func describeTrouble(found []string, err error) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("%s kept coming back. MirrorMaker's consumer creates a deleted topic again unless "+
		"allow.auto.create.topics is false, or it may not create topics", text.Listed(found))
}

func lacksRight(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) ||
		errors.Is(err, kerr.TopicDeletionDisabled)
}

// removeOnce asks for the deletion of whatever it finds, and names that.
func (c *cluster) removeOnce(ctx context.Context, id string) (found []string, err error) {
	topics, topicsErr := c.admin.ListTopics(ctx)
	groups, groupsErr := c.admin.ListGroups(ctx)
	if err := errors.Join(topicsErr, groupsErr); err != nil {
		return nil, fmt.Errorf("the %s does not list its topics and groups: %w", c.Name, err)
	}
	remove := func(kind, name string, deleteIt func() error) {
		if !strings.Contains(name, id) {
			return
		}
		what := fmt.Sprintf("the %s %s on the %s", kind, name, c.Name)
		found = append(found, what)
		if failure := deleteIt(); failure != nil && !errors.Is(failure, kerr.GroupIDNotFound) {
			err = errors.Join(err, fmt.Errorf("%s cannot be deleted: %w", what, failure))
		}
	}

	for _, name := range topics.Names() {
		remove("topic", name, func() error { return c.deleteTopic(ctx, name) })
	}
	for _, name := range groups.Groups() {
		remove("group", name, func() error {
			_, err := c.admin.DeleteGroup(ctx, name)
			return err
		})
	}
	return found, err
}
