package main

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (f *drillFlags) addPlatformFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubernetes.Context, "kube-context", "",
		"drill the pods that kubectl reaches in this `context`; there is no default")
	flags.StringVar(&f.kubernetes.Namespace, "namespace", "", "the Kubernetes `namespace` of the pods")
	flags.StringVar(&f.kubernetes.Selector, "selector", "", "the `labels` of every broker's and controller's pod")
	flags.StringVar(&f.compose.Project, "compose-project", "", "drill the containers of this Docker Compose `project`")
}

// choosePlatform gives the target the containers that the flags name, if they name any.
func (f *drillFlags) choosePlatform(cmd *cobra.Command) error {
	forPods := changedFlags(cmd, "kube-context", "namespace", "selector")
	forCompose := changedFlags(cmd, "compose-project")
	given := slices.Concat(forPods, forCompose)
	others := changedFlags(cmd, "lab", "inventory", "manual", "init", "standby")
	isBlank := func(value string) bool { return strings.TrimSpace(value) == "" }
	switch k := f.kubernetes; {
	case len(given) == 0:
		return nil
	case forPods != nil && forCompose != nil:
		return badUsage("%s cannot go with --compose-project", forPods[0])
	case others != nil:
		return badUsage("%s cannot go with %s", given[0], others[0])
	case forCompose != nil && isBlank(f.compose.Project):
		return badUsage("--compose-project needs a name; `docker compose ls` lists them")
	case forCompose != nil:
		f.target.Containers = &f.compose
		return needProgram("docker", "--compose-project")
	case isBlank(k.Context):
		return badUsage("a drill on pods has no default context; name one with --kube-context, " +
			"from those that `kubectl config get-contexts` lists")
	case isBlank(k.Namespace) || isBlank(k.Selector):
		return badUsage("a drill on pods needs --namespace, and a --selector such as app=kafka")
	}
	f.target.Containers = &f.kubernetes
	return needProgram("kubectl", "--kube-context")
}

func needProgram(name, flag string) error {
	if _, err := exec.LookPath(name); err != nil {
		return badUsage("%s needs %s, which is not on the PATH; install it", flag, name)
	}
	return nil
}
