package workloads

// SteadyRate is the writes a second that a workload sends under Env.MaxRate when it is not catching up.
// It is less than the rate that was asked for if that leaves too little of the limit for catching up.
func SteadyRate(rate, maxRate int) int {
	if maxRate == 0 {
		return rate
	}
	return min(rate, int(float64(maxRate)*scheduleShare))
}
