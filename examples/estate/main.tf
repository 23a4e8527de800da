# A small estate with the usual troubles: a provider that is slow to start, more resources than slots,
# an API that throttles, and one slow resource. record.mjs applies it against a local stand-in for AWS.

terraform {
  required_providers {
    aws    = { source = "hashicorp/aws" }
    random = { source = "hashicorp/random" }
    time   = { source = "hashicorp/time" }
  }
}

variable "endpoint" {
  type = string
}

provider "aws" {
  region                  = "eu-west-1"
  access_key              = "stand-in"
  secret_key              = "stand-in"
  skip_metadata_api_check = true
  endpoints {
    ssm = var.endpoint
    sts = var.endpoint
  }
}

provider "aws" {
  alias                   = "sydney"
  region                  = "ap-southeast-2"
  access_key              = "stand-in"
  secret_key              = "stand-in"
  skip_metadata_api_check = true
  endpoints {
    ssm = var.endpoint
    sts = var.endpoint
  }
}

resource "random_pet" "release" {}

resource "time_sleep" "network" {
  create_duration = "2s"
}

resource "time_sleep" "database" {
  create_duration = "14s"
  depends_on      = [time_sleep.network]
}

resource "aws_ssm_parameter" "setting" {
  count      = 12
  name       = "/shop/setting/${count.index}"
  type       = "String"
  value      = random_pet.release.id
  depends_on = [time_sleep.network]
}

resource "aws_ssm_parameter" "replica" {
  provider = aws.sydney
  name     = "/shop/release"
  type     = "String"
  value    = random_pet.release.id
}

resource "time_sleep" "server" {
  count           = 30
  create_duration = "5s"
  depends_on      = [time_sleep.database, aws_ssm_parameter.setting]
}

resource "time_sleep" "dns" {
  create_duration = "1s"
  depends_on      = [time_sleep.server]
}
