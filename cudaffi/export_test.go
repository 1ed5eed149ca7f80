package cudaffi

var OpenInstalled = openInstalled
