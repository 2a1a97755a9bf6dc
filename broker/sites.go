package broker

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/backend"
)

// Sites are two clusters of one lab, and a machine for MirrorMaker beside them.
type Sites struct {
	Primary, Standby *Cluster
	Mirror           backend.Mirror

	env *environment
}

// NewSites installs that version of MirrorMaker, and returns clusters whose nodes are created only when they are
// started. The specs must name their sites. Close the result even if Start fails.
func (l *Lab) NewSites(
	ctx context.Context, primary, standby Spec, mirrorVersion string, journal Journal,
) (*Sites, error) {
	if err := l.checkJava(mirrorVersion); err != nil {
		return nil, err
	}
	jars, err := dist.MirrorMakerJars(ctx, mirrorVersion)
	if err != nil {
		return nil, err
	}
	if jars, err = l.share(ctx, jars); err != nil {
		return nil, err
	}

	s := &Sites{env: newEnvironment(l.runtime)}
	_, s.Primary = l.addCluster(s.env, primary, journal)
	_, s.Standby = l.addCluster(s.env, standby, journal)
	mirror := &mirrorMaker{
		env:     s.env,
		machine: s.env.addMachine("mirror", false),
		kafka:   installed{Kafka: dist.Kafka{Version: mirrorVersion, Jars: jars}},
		journal: journal,
	}
	mirror.machine.maskSecrets = mirror.mask
	s.Mirror = mirror
	return s, nil
}

// Start starts both clusters, and not the mirror.
func (s *Sites) Start(ctx context.Context) error {
	if err := s.env.start(ctx); err != nil {
		return err
	}
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Primary.Start(starting) })
	group.Go(func() error { return s.Standby.Start(starting) })
	return group.Wait()
}

// Close removes everything, and then looks for anything that is left. Close the clients first.
func (s *Sites) Close() error { return s.env.close() }
