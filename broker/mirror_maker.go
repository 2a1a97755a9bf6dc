package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path"
	"strings"
	"sync/atomic"

	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	mirrorMakerClass = "org.apache.kafka.connect.mirror.MirrorMaker"
	mirrorMakerFile  = "mm2.properties"
)

// mirrorMaker copies between the clusters of its environment, which it knows by the names of their sites.
type mirrorMaker struct {
	env     *environment
	machine *machine
	kafka   installed
	journal Journal
	// process is nil while none should run.
	process atomic.Pointer[Process]
}

func (m *mirrorMaker) Start(ctx context.Context, settings map[string]string) error {
	if settings != nil {
		if err := m.configure(ctx, settings); err != nil {
			return err
		}
	}
	command := m.env.clusters[0].javaCommand(m.machine, m.kafka, mirrorMakerClass, mirrorMakerFile)
	p, err := m.machine.spawn(ctx, command, func(line string) { m.journal.Log(m.machine.name, line) })
	if err != nil {
		return err
	}
	m.process.Store(p)
	go func() {
		<-p.exited
		if m.process.Load() == p && m.env.open.Err() == nil {
			m.env.fail(fmt.Errorf("MirrorMaker exited by itself with code %d:%s", p.code, p.exitMessage()))
		}
	}()
	return nil
}

// configure has MirrorMaker log in to each cluster as the super user, since it creates topics and copies ACLs.
func (m *mirrorMaker) configure(ctx context.Context, settings map[string]string) error {
	settings = maps.Clone(settings)
	// Scanning the class path for plug-ins takes seconds, once for the process and once for each cluster's worker.
	settings["plugin.discovery"] = "service_load"
	var files []wire.File
	for _, c := range m.env.clusters {
		alias := c.spec.Site
		settings[alias+".plugin.discovery"] = "service_load"
		settings[alias+".bootstrap.servers"] = strings.Join(c.brokerEndpoints(), ",")
		for key, value := range c.javaLogin(clientListener, security.Admin, path.Join(m.machine.dir, alias)) {
			settings[alias+"."+key] = value
		}
		own, err := c.userFiles(security.Admin)
		if err != nil {
			return err
		}
		for _, file := range own {
			files = append(files, wire.File{Path: path.Join(alias, file.Path), Data: file.Data})
		}
	}
	files = append(files, wire.File{Path: mirrorMakerFile, Data: properties(settings)})
	return m.env.writeFiles(ctx, m.machine, files...)
}

// mask is needed because Connect logs some of the settings that it passes on to its clients.
func (m *mirrorMaker) mask(line string) string {
	for _, c := range m.env.clusters {
		if c.credentials != nil {
			line = c.credentials.Mask(line)
		}
	}
	return line
}

func (m *mirrorMaker) Kill(ctx context.Context) error {
	p := m.process.Swap(nil)
	if !p.running() {
		return ErrNotRunning
	}
	if err := p.Signal(ctx, string(Kill)); err != nil {
		return err
	}
	_, err := p.Wait(ctx)
	return err
}

func (m *mirrorMaker) Address() netip.Addr { return m.machine.address }

func (m *mirrorMaker) Reach(ctx context.Context, to netip.AddrPort) error {
	echo, err := wire.Probe.Call(ctx, m.machine.agent, to)
	if err == nil && !echo.Answered {
		return errors.New("the mirror cannot reach it")
	}
	return err
}
