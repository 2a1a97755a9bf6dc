package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ackproof/ackproof/harness/scenario"
)

const applicationHelp = `Run built-in scenarios or YAML files on real Kafka; with none, the demo.

A command after -- is your own application, which takes the place of the scenario's
workload. It is recorded on the wire, and needs no changes. {bootstrap} and {topic} in
its arguments are replaced, and are also in ACKPROOF_BOOTSTRAP and ACKPROOF_TOPIC.`

// applicationFlagUsage starts the usage of each flag that means nothing without an application.
const applicationFlagUsage = "with an application: "

// addApplicationTo adds the flags that go with a command after --.
func (f *labFlags) addApplicationTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.application.Topic, "topic", "", applicationFlagUsage+"the topic `name` that it has built in")
	flags.IntVar(&f.application.Port, "port", 0,
		applicationFlagUsage+"the `port` on 127.0.0.1 that it has built in; further brokers take the next ones")
	f.addRecordFlagsTo(cmd)
}

// addRecordFlagsTo adds the flags that say what can be seen of an application's records.
func (f *labFlags) addRecordFlagsTo(cmd *cobra.Command) {
	add := func(value *string, name, usage string) {
		cmd.Flags().StringVar(value, name, "", applicationFlagUsage+usage)
	}
	add(&f.application.ID, "id", "the `part` that names a record: value, key, header:NAME or json:FIELD")
	add(&f.application.Accepted, "accepted",
		"a `regex` for the line that says it took on a record; its group is the ID")
	add(&f.application.Feed, "feed", "write its topic's records from this `template`, with {id} replaced by a number")
	add(&f.application.Processed, "processed",
		"a `regex` for the line that says a fed record is done; its group is the ID")
	add(&f.application.Output, "output", "the `topic` in which a fed record shows as done")
}

// splitAtDash returns the arguments before --, and the command after it. The command is nil if there is no --.
func splitAtDash(cmd *cobra.Command, args []string) (own, command []string) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || dash > len(args) {
		return args, nil
	}
	return args[:dash], args[dash:]
}

// beforeDash applies a check to the arguments before --.
func beforeDash(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		own, _ := splitAtDash(cmd, args)
		return check(cmd, own)
	}
}

// takeApplication makes the command after -- the workload, and returns the other arguments.
func (f *labFlags) takeApplication(cmd *cobra.Command, args []string) ([]string, error) {
	own, command := splitAtDash(cmd, args)
	if len(own) == 0 && allScenarios(command) { // Before applications, -- could only set scenarios apart from flags.
		own, command = command, nil
	}
	return own, f.useApplication(cmd, command)
}

// allScenarios says whether each word names a built-in scenario or a YAML file.
func allScenarios(words []string) bool {
	for _, word := range words {
		isFile := slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(word))
		if !isFile && !slices.Contains(scenario.Runnable(), word) {
			return false
		}
	}
	return len(words) > 0
}

// useApplication takes nil for no application.
func (f *labFlags) useApplication(cmd *cobra.Command, command []string) (err error) {
	if command == nil {
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if strings.HasPrefix(flag.Usage, applicationFlagUsage) {
				err = badUsage("--%s is for an application; give its command after --", flag.Name)
			}
		})
		return err
	}
	if cmd.Flags().Changed("acks") {
		return badUsage("--acks cannot change an application, which runs with its own settings; remove it")
	}
	f.application.Command = command
	if err := f.application.Check(); err != nil {
		return usageError{err}
	}
	f.overrides.Application = &f.application
	return nil
}
