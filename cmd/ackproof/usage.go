package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ackproof/ackproof/internal/text"
)

// usageError is a mistake in the command line, found before anything was touched.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func badUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// explainUsageErrors replaces the messages of cobra and pflag with ones that say what is wrong and how to fix it.
func (c *cli) explainUsageErrors(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.SetFlagErrorFunc(flagError)
	explainArgumentErrors(root)

	help, _, _ := root.Find([]string{"help"})
	showHelp := help.Run
	help.Run = func(cmd *cobra.Command, topic []string) {
		if _, _, err := root.Find(topic); err != nil {
			c.printError(unknownCommand(root, topic).Error())
			return
		}
		showHelp(cmd, topic)
	}
}

func seeHelp(cmd *cobra.Command) string { return "see `" + cmd.CommandPath() + " --help`" }

func unknownCommand(root *cobra.Command, args []string) error {
	var names []string
	for _, cmd := range root.Commands() {
		if !cmd.Hidden {
			names = append(names, cmd.Name())
		}
	}
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			return badUsage("there is no command %q; %s", arg, text.DidYouMean(arg, names, seeHelp(root)))
		}
	}
	return badUsage("name a command; %s", seeHelp(root))
}

// explainArgumentErrors wraps the argument check of a command, and of every command below it.
func explainArgumentErrors(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		explainArgumentErrors(child)
	}
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case check(cmd, args) == nil:
			return nil
		case len(args) == 0:
			return badUsage("%s needs an argument; write `%s`", cmd.Name(), cmd.UseLine())
		case check(cmd, nil) == nil && check(cmd, args[:1]) != nil:
			return badUsage("%s takes no argument, so it cannot use %q; %s", cmd.Name(), args[0], seeHelp(cmd))
		default:
			count := text.Counted(len(args), "argument")
			return badUsage("%s cannot take %s; write `%s`", cmd.Name(), count, cmd.UseLine())
		}
	}
}

func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag := invalid.GetFlag()
		return badUsage("--%s cannot be %q; %s", flag.Name, invalid.GetValue(), valueHint(cmd, flag))
	}
	if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		flag := missing.GetFlag()
		return badUsage("--%s needs a value; %s", flag.Name, valueHint(cmd, flag))
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		name := "--" + unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			name = "-" + letters
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return badUsage("%s has no flag %s; %s", cmd.Name(), name, text.DidYouMean(name, names, seeHelp(cmd)))
	}
	if malformed, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return badUsage("%q is not a flag; write --NAME or --NAME=VALUE", malformed.GetSpecifiedFlag())
	}
	return badUsage("%w; %s", err, seeHelp(cmd))
}

func valueHint(cmd *cobra.Command, flag *pflag.Flag) string {
	switch flag.Value.Type() {
	case "bool":
		return "give the flag alone, or with =true or =false"
	case "int", "int64":
		return "write a whole number of up to 18 digits"
	case "intSlice":
		return "write whole numbers with commas between them, as in 1,2"
	case "stringSlice":
		return "write the values with commas between them, and no quotes"
	case "stringToInt":
		return "write NAME=LEVEL, as in transaction.version=0"
	case "duration":
		return "write a time with its unit, as in 90s, 30m or 2h"
	default:
		return seeHelp(cmd)
	}
}
