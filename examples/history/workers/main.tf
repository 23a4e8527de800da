# Each instance of its module looks up the same thing again.
variable "endpoint" {}

module "worker" {
  source   = "./worker"
  count    = 30
  endpoint = var.endpoint
}
