package containers

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// These types have the few fields of Kubernetes' objects that a drill reads.

type metadata struct {
	Name, UID, ResourceVersion string
	Generation                 int64
	DeletionTimestamp          string
	Annotations                map[string]string
	OwnerReferences            []owner
}

// awaitsRestart says that Strimzi's operator has been asked to restart the object's pods.
func (m metadata) awaitsRestart() bool {
	return m.Annotations["strimzi.io/manual-rolling-update"] == "true"
}

type owner struct {
	Kind, Name string
	Controller bool
}

// resource is the owner's kind as kubectl and a Role name it. It is empty for a kind that gives a new pod a new name.
func (o owner) resource() string {
	switch o.Kind {
	case "StatefulSet":
		return "statefulsets.apps"
	case "StrimziPodSet":
		return "strimzipodsets.core.strimzi.io"
	}
	return ""
}

type podObject struct {
	Metadata metadata
	Spec     struct {
		HostNetwork bool
		Containers  []containerSpec
		// EphemeralContainers are kept whole, because an update has to send them back unchanged.
		EphemeralContainers []json.RawMessage
		Volumes             []struct {
			Name                  string
			PersistentVolumeClaim *struct{}
		}
	}
	Status struct {
		PodIP                                         string
		Conditions                                    []condition
		ContainerStatuses, EphemeralContainerStatuses []containerStatus
	}
}

type containerSpec struct {
	Name, Image   string
	VolumeMounts  []struct{ Name, MountPath string }
	LivenessProbe *struct{}
}

type condition struct{ Type, Status string }

type containerStatus struct {
	Name, ContainerID string
	State             struct {
		Running    *struct{}
		Terminated *struct {
			ExitCode   int
			FinishedAt time.Time
		}
		Waiting *struct{ Reason, Message string }
	}
}

func statusOf(statuses []containerStatus, name string) containerStatus {
	for _, status := range statuses {
		if status.Name == name {
			return status
		}
	}
	return containerStatus{}
}

func (p podObject) owner() owner {
	for _, o := range p.Metadata.OwnerReferences {
		if o.Controller {
			return o
		}
	}
	return owner{}
}

func (p podObject) ready() bool {
	return p.Metadata.DeletionTimestamp == "" && slices.Contains(p.Status.Conditions, condition{"Ready", "True"})
}

func (p podObject) helperRuns() bool {
	return slices.ContainsFunc(p.Status.EphemeralContainerStatuses, func(status containerStatus) bool {
		return strings.HasPrefix(status.Name, helperPrefix) && status.State.Running != nil
	})
}

// lastHelperFailed says that a helper was killed before it could undo its fault, and that no later one has done so.
func (p podObject) lastHelperFailed() (failed bool) {
	var last time.Time
	for _, status := range p.Status.EphemeralContainerStatuses {
		end := status.State.Terminated
		if strings.HasPrefix(status.Name, helperPrefix) && end != nil && end.FinishedAt.After(last) {
			last, failed = end.FinishedAt, end.ExitCode != 0
		}
	}
	return failed
}

// whyUnsettled completes a sentence that starts with the pod's name. It is empty for a pod that may be hit.
func (p podObject) whyUnsettled() string {
	switch {
	case !p.ready():
		return "is not ready, or is being deleted"
	case p.Metadata.awaitsRestart():
		return "is waiting for Strimzi to restart it"
	case p.helperRuns():
		return "has a helper container running, so another drill is under way or has just ended"
	}
	return ""
}

// whyUnfit says why a node's pod would not come back whole, under its own name.
func (p podObject) whyUnfit(n *Node) string {
	if p.owner().resource() == "" {
		return fmt.Sprintf("The pod %s belongs to no StatefulSet or StrimziPodSet, so it would not come back.", n.Name)
	}
	for _, dir := range n.dirs {
		if !p.persists(n.container.(*pod).container, dir) {
			return fmt.Sprintf("The pod %s keeps %s on no persistent volume, so a restart would lose its data.",
				n.Name, dir)
		}
	}
	return ""
}

// persists says whether the innermost mount that holds a folder is that of a PersistentVolumeClaim.
func (p podObject) persists(container, dir string) bool {
	var volume, innermost string
	for _, spec := range p.Spec.Containers {
		for _, mount := range spec.VolumeMounts {
			if spec.Name == container && isUnder(dir, mount.MountPath) && len(mount.MountPath) > len(innermost) {
				volume, innermost = mount.Name, mount.MountPath
			}
		}
	}
	for _, v := range p.Spec.Volumes {
		if v.Name == volume {
			return v.PersistentVolumeClaim != nil
		}
	}
	return false
}

func isUnder(dir, mount string) bool {
	return strings.HasPrefix(dir+"/", strings.TrimSuffix(mount, "/")+"/")
}

// podSet is a StatefulSet or a StrimziPodSet. Each leaves the other's fields zero.
type podSet struct {
	Metadata metadata
	Spec     struct{ Replicas int }
	Status   struct {
		ObservedGeneration                       int64
		Replicas, UpdatedReplicas, ReadyReplicas int
		Pods, CurrentPods, ReadyPods             int
	}
}

func (s podSet) rollsOut() bool {
	wanted, status := s.Spec.Replicas, s.Status
	return s.Metadata.awaitsRestart() || status.ObservedGeneration < s.Metadata.Generation ||
		status.Replicas != wanted || status.UpdatedReplicas != wanted || status.ReadyReplicas != wanted ||
		status.CurrentPods != status.Pods || status.ReadyPods != status.Pods
}
