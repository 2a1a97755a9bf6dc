package workloads

// withDeprecatedFields returns the environment with each deprecated field that is set copied into Connection.
func (e Env) withDeprecatedFields() Env {
	if e.Seeds != nil {
		e.Connection.Seeds = e.Seeds
	}
	if e.Dial != nil {
		e.Connection.Dial = e.Dial
	}
	if e.Login != nil {
		e.Connection.Login = e.Login
	}
	if e.Bootstrap != nil {
		e.Connection.Loopback = e.Bootstrap
	}
	return e
}
